"""A shop on loopback, with a robots.txt, a rate limit and some pages that are down."""

import threading
import time
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

from crawler.pacing.bucket import NEVER, next_token_at

PAGES = 50
RATE, BURST = 5, 3
DOWN_AT_FIRST = (7, 19, 23)
ROBOTS = "User-agent: *\nDisallow: /list?page=13$\nDisallow: /list?page=31$\n"
_LISTS = {"/list": PAGES, "/shop": 12}
_GOODS = ("Teapot", "Lantern", "Compass", "Notebook", "Umbrella")


class PracticeSite(ThreadingHTTPServer):
    def __init__(self, port: int, *, healed: bool) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.healed, self.has_failed = healed, False
        self._last_token = NEVER
        self._lock = threading.Lock()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    @classmethod
    def for_folder(cls, folder: Path) -> "PracticeSite":
        """Prefer the same port in the same folder, so that an interrupted run can resume."""
        try:
            return cls(20000 + zlib.crc32(bytes(folder.resolve())) % 10000, healed=False)
        except OSError:
            return cls(0, healed=False)

    def admits(self) -> bool:
        with self._lock:
            now = time.monotonic()
            if now < next_token_at(self._last_token, RATE, BURST):
                return False
            self._last_token = max(self._last_token + 1 / RATE, now)
            return True

    def handle_error(self, request: Any, client_address: Any) -> None:
        pass  # A crawl that is interrupted drops its connections.


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: PracticeSite

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        number = parse_qs(url.query).get("page", ["1"])[0]
        last = _LISTS.get(url.path, 0)
        if url.path == "/robots.txt":
            self.server.healed |= self.server.has_failed  # A new run begins with this file.
            self._answer(200, ROBOTS, "text/plain")
        elif not self.server.admits():
            self._answer(429, "Too many requests")
        elif not number.isdecimal() or not 1 <= int(number) <= last:
            self._answer(404, "Not found")
        elif int(number) in DOWN_AT_FIRST and not self.server.healed:
            self.server.has_failed = True
            self._answer(500, "Down for now")
        else:
            self._answer(200, _page(int(number), has_next=int(number) < last))

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def _answer(self, status: int, text: str, kind: str = "text/html") -> None:
        self.send_response(status)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(text.encode())))
        if status == 429:
            self.send_header("Retry-After", "1")
        self.end_headers()
        self.wfile.write(text.encode())


def _page(number: int, *, has_next: bool) -> str:
    rows = "".join(
        f'<li class="product"><h2 class="name">{name} no. {number}</h2>'
        f'<p class="price">{number + i}.50</p></li>'
        for i, name in enumerate(_GOODS)
    )
    pager = f'<a class="next" href="?page={number + 1}">Next</a>' if has_next else ""
    return f"<!doctype html><title>Practice shop, page {number}</title><ul>{rows}</ul>{pager}"
