"""What `work` and `serve` give to a test that is marked `virtual`: crawls that wait for nothing.

It suits a test of what a crawl decides. One of the wire, of timing or of the process needs real
ones. Only `work.crawl` reaches such a site: every other command is still a process.
"""

import contextlib
import io
import logging
import socket
import time
from collections import Counter
from http.client import HTTPMessage
from urllib.parse import urlsplit

from tests.support import virtual
from tests.support.processes import Workspace, is_expected
from tests.support.site import Hit, Received, Reply


class VirtualSite(Received):
    def __init__(self, respond, host):
        self.respond, self.host, self.url = respond or (lambda hit: None), host, f"http://{host}"
        self.template = self.url + "/list?page={page}"
        self.hits, self.seen = [], Counter()

    def answer(self, method, url, headers, body):
        target, message = url.removeprefix(self.url) or "/", HTTPMessage()
        for name, value in headers.items():
            message[name] = value
        self.seen[target] += 1
        hit = Hit(time.time(), method, target, message, body, 0, self.seen[target], 1)
        self.hits.append(hit)
        reply = self.respond(hit)
        reply = reply if isinstance(reply, Reply) else Reply() if reply is None else Reply(reply)
        hit.status = reply.status
        return reply


class VirtualWorkspace(Workspace):
    def __init__(self, *args, **options):
        super().__init__(*args, **options)
        self._sites, self._ports = {}, contextlib.ExitStack()

    def serve(self, respond=None):
        # The port is held, so that a process that is sent there by mistake reaches nobody else.
        held = self._ports.enter_context(socket.socket())
        held.bind(("127.0.0.1", 0))
        site = VirtualSite(respond, f"127.0.0.1:{held.getsockname()[1]}")
        self._sites[site.host] = site
        return site

    def crawl(self, spider="list_pages", *, code=0, **values):
        values = {"THROTTLE_RATE": 0, **values}
        given = {name: str(value) for name, value in values.items() if value is not None}
        with contextlib.chdir(self.folder), _our_log() as log:
            result = virtual.crawl(self._respond, self.folder, spider, **given)
        assert is_expected(result.exit_code, code), log.getvalue()
        return log.getvalue()

    def end_children(self):
        super().end_children()
        self._ports.close()

    def _respond(self, method, url, headers, body, now):
        return self._sites[urlsplit(url).netloc].answer(method, url, headers, body)


@contextlib.contextmanager
def _our_log():
    logger, handler = logging.getLogger("crawler"), logging.StreamHandler(io.StringIO())
    level = logger.level
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield handler.stream
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
