"""`read_table` from an installed copy, on two pages that are served from a new folder."""

import os
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import crawler

assert Path(crawler.__file__).is_relative_to(sys.prefix), crawler.__file__
os.environ["no_proxy"] = "127.0.0.1"
Path("site").mkdir()
for page, link in ((1, '<a rel="next" href="2.html">Next</a>'), (2, "")):
    rows = "".join(f"<tr><td>Tool {page}-{n}<td>{page}{n}.50" for n in range(5))
    Path(f"site/{page}.html").write_text(f"<table><tr><th>Name<th>Price{rows}</table>{link}")
server = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory="site"))
threading.Thread(target=server.serve_forever, daemon=True).start()

url = f"http://127.0.0.1:{server.server_port}/1.html"
table = crawler.read_table(url, settings={"THROTTLE_STORE": "memory"})
assert len(table) == 10 and table.select_dtypes("number").sum().tolist() == [175], table
