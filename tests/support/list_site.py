"""nginx with a list page, and the limits that it can enforce."""

import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.support.processes import nginx

ROW = """<li class="row">
  <a href="/item/@page-{0}"><img src="/img/@page-{0}.jpg" alt=""></a>
  <h2><a href="/item/@page-{0}">Item number @page-{0}</a></h2> <span class="price">{0}.99</span>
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


def pager(page, last, rows):
    near = [n for n in (1, page - 1, page, page + 1, last) if 1 <= n <= last]
    numbers = (
        f"<b>{n}</b>" if n == page else f'<a href="/list?page={n}">{n}</a>'
        for n in dict.fromkeys(near)
    )
    onward = f'<a class="next" href="/list?page={page + 1}">Next</a>' * (page < last)
    shown = f"Showing {(page - 1) * rows + 1}–{page * rows} of {last * rows:,}"
    return f'<p>{shown}</p><div class="pager">{" ".join(numbers)} {onward}</div>'


@contextmanager
def list_site(*, rows=ROWS_IN_18_KB, limit=None, keep_alive=True, last=0):
    """Yield nginx's folder and the URL template. Every page number has rows of its own.

    `limit` is a key of LIMITS. With `last`, the pages up to it have a total and a pager.
    """
    with tempfile.TemporaryDirectory(prefix="polite-nginx-") as name:
        folder = Path(name)
        listing = "".join(map(ROW.format, range(rows)))
        menu = f"<nav><ul>{MENU}</ul></nav>" if rows > 1 else ""
        page = f"<!doctype html><title>A list</title>{menu}<ul>{listing}</ul>@pager"
        (folder / "page.html").write_text(page)
        server = f"""
            access_log access.log hits; access_log bytes.log bytes;
            sub_filter @pager $pager; sub_filter @page- $arg_page-;
            sub_filter_once off; sub_filter_last_modified on;
            keepalive_timeout {75 * keep_alive};
            location = /robots.txt {{ return 200 'User-agent: *\\nDisallow: /private\\n'; }}
            location / {{ {LIMITS[limit]} try_files /page.html =404; }}
            location @wait {{ add_header Retry-After 1 always; return 429; }}
        """
        pagers = "".join(f"{n} '{pager(n, last, rows)}';" for n in range(1, last + 1))
        http = f"{ZONES} map_hash_max_size 65536; map $arg_page $pager {{ {pagers} }}"
        with nginx(folder, server, http) as url:
            yield folder, url + "/list?page={page}"
