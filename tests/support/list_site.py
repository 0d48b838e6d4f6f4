"""nginx with a list page, and the limits that it can enforce."""

import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.support.processes import nginx

ROW = """<li class="row">
  <a href="/item/{0}"><img src="/img/{0}.jpg" alt=""></a>
  <h2><a href="/item/{0}">Item number {0}</a></h2> <span class="price">{0}.99</span>
  <p>Some words about it, as on any list page: what it is made of, where it comes from, how large it
  is, what other people have said about it, and how soon it can be sent. <em>In stock.</em></p>
</li>
"""
MENU = "".join(f'<li><a class="menu" href="/shelf/{n}">Shelf {n}</a></li>\n' for n in range(60))
ROWS_IN_18_KB = 40
ZONES = """
    log_format bytes $bytes_sent;
    limit_req_zone $server_port zone=hidden:1m rate=20r/s;
    limit_req_zone $server_port zone=queue:1m rate=100r/s;
"""
LIMITS = {
    None: "",
    503: "limit_req zone=hidden burst=5 nodelay;",
    429: "limit_req zone=hidden burst=5 nodelay; limit_req_status 429; error_page 429 @wait;",
    # Refuses nothing, but keeps a client waiting, as any real site does.
    "queue": "limit_req zone=queue burst=100;",
}


@contextmanager
def list_site(*, rows=ROWS_IN_18_KB, limit=None, keep_alive=True):
    """Yield nginx's folder and the URL template. `limit` is a key of LIMITS."""
    with tempfile.TemporaryDirectory(prefix="polite-nginx-") as name:
        folder = Path(name)
        listing = "".join(map(ROW.format, range(rows)))
        menu = f"<nav><ul>{MENU}</ul></nav>" if rows > 1 else ""
        page = f"<!doctype html><title>A list</title>{menu}<ul>{listing}</ul>"
        (folder / "page.html").write_text(page)
        server = f"""
            access_log access.log hits; access_log bytes.log bytes;
            keepalive_timeout {75 * keep_alive};
            location = /robots.txt {{ return 200 'User-agent: *\\nDisallow: /private\\n'; }}
            location / {{ {LIMITS[limit]} try_files /page.html =404; }}
            location @wait {{ add_header Retry-After 1 always; return 429; }}
        """
        with nginx(folder, server, ZONES) as url:
            yield folder, url + "/list?page={page}"
