"""A real HTTP server on loopback that remembers what it received."""

import json
import operator
import socket
import struct
import sys
import threading
import time
from bisect import bisect_left
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import accumulate
from urllib.parse import parse_qsl, urlsplit

from crawler.pacing.bucket import TIMER_SLACK

SO_TIMESTAMP = 29  # Linux.


@dataclass
class Hit:
    at: float
    method: str
    target: str
    headers: dict
    body: bytes
    connection: int
    nth: int  # 1 for the first request for this target.
    in_flight: int
    status: int | None = None
    answered_at: float | None = None

    @cached_property
    def path(self):
        return urlsplit(self.target).path

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.target).query))

    @property
    def page(self):
        return int(self.query.get("page", 0))


@dataclass
class Reply:
    body: str | bytes = "<title>Page</title>"
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0
    body_delay: float = 0
    fault: str | None = None  # "reset" or "cut"


def as_json(value, **headers):
    return Reply(json.dumps(value), headers={"Content-Type": "application/json", **headers})


def status(code, **headers):
    return Reply("", code, {name.replace("_", "-"): value for name, value in headers.items()})


def redirect(to, **headers):
    return status(302, Location=to, **headers)


class Received:
    """Views of a site's `hits`."""

    @property
    def pages(self):
        return [hit for hit in self.hits if hit.path != "/robots.txt"]

    @property
    def targets(self):
        return [hit.target for hit in self.pages]

    def forget(self):
        self.hits.clear()


class Site(Received, ThreadingHTTPServer):
    """`respond(hit)` returns a Reply, a body, or None for an ordinary page."""

    request_queue_size = 256

    def __init__(self, respond=None, robots=None, *, tls=None, address="127.0.0.1"):
        super().__init__((address, 0), Handler)
        self.respond, self.robots, self.tls = respond or (lambda hit: None), robots, tls
        self.host = f"{address}:{self.server_port}"
        self.url = f"{'https' if tls else 'http'}://{self.host}"
        self.template = self.url + "/list?page={page}"
        self.hits, self.in_flight, self.seen = [], 0, Counter()
        self.lock, self.stopping = threading.Lock(), threading.Event()
        if sys.platform == "linux":
            self.socket.setsockopt(socket.SOL_SOCKET, SO_TIMESTAMP, 1)
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def server_bind(self):
        self.socket.bind(self.server_address)  # Without the name lookup that HTTPServer makes.
        self.server_port = self.socket.getsockname()[1]

    def finish_request(self, request, client_address):
        if self.tls:
            with self.tls.wrap_socket(request, server_side=True) as wrapped:
                Handler(wrapped, client_address, self)
        else:
            Handler(request, client_address, self)

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), OSError):
            super().handle_error(request, client_address)

    def __exit__(self, *exception):
        self.stopping.set()
        self.shutdown()
        self.server_close()

    @property
    def peak_in_flight(self):
        return max(hit.in_flight for hit in self.hits)

    def wait_for(self, condition):
        """Hold an answer back until the client has done something, however slow it is."""
        deadline = time.monotonic() + 20
        while not (condition() or self.stopping.wait(0.005) or time.monotonic() > deadline):
            pass

    def wait_for_crowd(self, size):
        """Hold it until so many are in flight. The first two pages may be sent alone."""
        if len(self.pages) > 2:
            self.wait_for(lambda: self.peak_in_flight >= size)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle_one_request(self):
        # The kernel's time of arrival, which a busy test process cannot distort.
        self.arrived_at = None
        if sys.platform == "linux" and not self.server.tls:
            for _, _, data in self.connection.recvmsg(1, 64, socket.MSG_PEEK)[1]:
                seconds, micros = struct.unpack("ll", data)
                self.arrived_at = seconds + micros / 1e6
        super().handle_one_request()

    def do_GET(self):
        site, at = self.server, self.arrived_at or time.time()
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        with site.lock:
            site.in_flight += 1
            site.seen[self.path] += 1
            port, nth = self.client_address[1], site.seen[self.path]
            hit = Hit(at, self.command, self.path, self.headers, body, port, nth, site.in_flight)
            site.hits.append(hit)
        try:
            last_bytes = self.begin(hit, self.reply_to(hit))
        finally:
            with site.lock:
                site.in_flight -= 1  # Before the client can know that it is over.
        hit.answered_at = time.time()
        self.wfile.write(last_bytes)

    do_POST = do_GET

    def reply_to(self, hit):
        site = self.server
        if hit.path != "/robots.txt":
            reply = site.respond(hit)
        else:
            reply = (site.robots(hit) if callable(site.robots) else site.robots) or status(404)
        return reply if isinstance(reply, Reply) else Reply() if reply is None else Reply(reply)

    def begin(self, hit, reply):
        self.server.stopping.wait(reply.delay)
        hit.status = reply.status
        self.close_connection = self.close_connection or bool(reply.fault)
        if reply.fault == "reset":
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            return b""
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        headers = {
            "Content-Type": "text/html; charset=utf-8",
            "Content-Length": len(body) + 100 * (reply.fault == "cut"),
            "Date": self.date_time_string(),
            **reply.headers,
        }
        lines = [f"HTTP/1.1 {reply.status} Status", *(f"{k}: {v}" for k, v in headers.items())]
        head = "\r\n".join([*lines, "", ""]).encode("latin-1")
        if not reply.body_delay:
            return head + body
        self.wfile.write(head)
        self.server.stopping.wait(reply.body_delay)
        return body

    def do_CONNECT(self):
        """Act as a proxy's tunnel, to loopback only."""
        self.server.seen["CONNECT"] += 1
        self.close_connection = True
        with socket.create_connection(("127.0.0.1", int(self.path.rpartition(":")[2]))) as target:
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            threading.Thread(target=relay, args=(target, self.connection), daemon=True).start()
            relay(self.connection, target)

    def log_message(self, *args):
        pass


def relay(source, sink):
    with suppress(OSError):
        sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while data := source.recv(65536):
            sink.sendall(data)
    with suppress(OSError):
        sink.shutdown(socket.SHUT_RDWR)


def busiest(hits, seconds=1.0):
    """Return the most requests that arrived within any `seconds`."""
    times = sorted(hit.at for hit in hits)
    return max(bisect_left(times, at + seconds) - index for index, at in enumerate(times))


def keeps_to(rate, hits, in_flight):
    """Say whether no stretch of the requests came faster than `rate` allows.

    On a busy machine, those that are in flight when a stretch begins may all arrive within it.
    """
    leads = [index - rate * at for index, at in enumerate(sorted(hit.at for hit in hits))]
    lead = max(map(operator.sub, leads, accumulate(leads, min)))
    return lead <= in_flight + rate * TIMER_SLACK


def keeps_to_on_average(rate, hits):
    """The first request is for robots.txt, so the others were all admitted after it came."""
    return len(hits) - 2 <= rate * (hits[-1].at - hits[0].at + TIMER_SLACK)


def average_rate(hits):
    times = [hit.at for hit in hits]
    return (len(times) - 1) / (max(times) - min(times))
