"""One scrapyd daemon, over its HTTP API."""

import base64
import json
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.client import HTTPException
from typing import IO, Any
from urllib.parse import quote, unquote, urlencode, urlsplit
from urllib.request import Request, urlopen

from scrapy.exceptions import UsageError

from crawler.common.job_totals import TOTALS_MARK
from crawler.common.text import printable
from crawler.common.urls import url_problem

PROJECT = "polite-crawler"
TIMEOUT = 10
SLOW_TIMEOUT = 60  # For calls on which scrapyd imports the project.


class NodeError(Exception):
    """The node is down, or turned the request away."""


@dataclass(frozen=True)
class Node:
    url: str
    project: str = PROJECT
    credentials: str | None = field(default=None, repr=False)

    @classmethod
    def at(cls, url: str, project: str = PROJECT, credentials: str | None = None) -> "Node":
        if problem := url_problem(url):
            raise UsageError(f"The node {url!r} {problem}.")
        parts = urlsplit(url)
        userinfo, _, place = parts.netloc.rpartition("@")
        address = parts._replace(netloc=place).geturl().rstrip("/")
        return cls(address, project, credentials or unquote(userinfo) or None)

    def jobs(self) -> Iterator[tuple[str, dict[str, Any]]]:
        """Yield (state, job): pending, running or finished."""
        answer = self._call(f"listjobs.json?{urlencode({'project': self.project})}")
        return (
            (state, job) for state in ("finished", "running", "pending") for job in answer[state]
        )

    def start(
        self, job_id: str, spider: str, arguments: dict[str, str], settings: dict[str, str]
    ) -> None:
        fields = {"project": self.project, "spider": spider, "jobid": job_id, **arguments}
        pairs = [*fields.items(), *(("setting", f"{name}={v}") for name, v in settings.items())]
        self._call("schedule.json", urlencode(pairs).encode())

    def totals(self, job: dict[str, Any]) -> dict[str, Any] | None:
        """Return what a finished job wrote in its log; None if it died before it could."""
        path = "/".join(quote(part, safe="") for part in (self.project, job["spider"], job["id"]))
        mark, found = TOTALS_MARK.encode(), b""
        try:
            with self._open(f"logs/{path}.log") as log:
                for line in log:
                    found = line.partition(mark)[2] or found
            totals = json.loads(found)
        except (_NotFound, ValueError):
            return None
        return totals if isinstance(totals, dict) and "exit_code" in totals else None

    def deploy(self, egg: bytes) -> str:
        version, boundary = str(time.time_ns() // 1_000_000), uuid.uuid4().hex
        parts = {"project": self.project.encode(), "version": version.encode(), "egg": egg}
        body = b"".join(
            f'--{boundary}\r\nContent-Disposition: form-data; name="{name}"'.encode()
            + (b'; filename="project.egg"' if name == "egg" else b"")
            + b"\r\n\r\n"
            + value
            + b"\r\n"
            for name, value in parts.items()
        )
        kind = f"multipart/form-data; boundary={boundary}"
        self._call("addversion.json", body + f"--{boundary}--\r\n".encode(), kind)
        return version

    def _call(
        self, path: str, body: bytes | None = None, kind: str | None = None
    ) -> dict[str, Any]:
        with self._open(path, body, kind) as response:
            text = response.read()
        try:
            answer: dict[str, Any] = json.loads(text)
            status = answer["status"]
        except (ValueError, TypeError, KeyError):
            raise NodeError(f"{self.url} does not answer as scrapyd does.") from None
        if status != "ok":  # scrapyd reports its errors with HTTP 200.
            last_line = str(answer.get("message") or status).strip().splitlines()[-1]
            raise NodeError(f"{self.url} says: {printable(last_line)}")
        return answer

    @contextmanager
    def _open(
        self, path: str, body: bytes | None = None, kind: str | None = None
    ) -> Iterator[IO[bytes]]:
        request = Request(f"{self.url}/{path}", body, {"Content-Type": kind} if kind else {})
        if self.credentials:
            token = base64.b64encode(self.credentials.encode()).decode()
            request.add_unredirected_header("Authorization", f"Basic {token}")
        try:
            with urlopen(request, timeout=SLOW_TIMEOUT if body else TIMEOUT) as response:
                yield response
        except (OSError, HTTPException) as error:
            problem = _NotFound if getattr(error, "code", None) == 404 else NodeError
            raise problem(
                f"{self.url} is unavailable: {getattr(error, 'reason', error)}."
            ) from None


class _NotFound(NodeError):
    pass
