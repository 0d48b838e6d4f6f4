"""One scrapyd daemon, over its HTTP API."""

import ssl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote, unquote, urlsplit

import msgspec
import requests
from scrapy.exceptions import UsageError

from crawler.common.text import printable
from crawler.common.urls import url_problem
from crawler.fleet.totals import TOTALS_FILE, TOTALS_MARK, Totals

PROJECT = "polite-crawler"
TIMEOUT = 10
SLOW_TIMEOUT = 60  # For calls on which scrapyd imports the project.


class NodeError(Exception):
    """The node is down, or turned the request away."""


@dataclass(frozen=True)
class Node:
    url: str
    project: str = PROJECT
    credentials: str | None = field(default=None, repr=False)  # user:password
    timeout: float = TIMEOUT

    @classmethod
    def at(cls, url: str, project: str = PROJECT, credentials: str | None = None) -> "Node":
        """Check the URL, and take any credentials out of it, so that it is safe to show."""
        if problem := url_problem(url):
            raise UsageError(f"The node {url!r} {problem}.")
        parts = urlsplit(url)
        userinfo, _, place = parts.netloc.rpartition("@")
        address = parts._replace(netloc=place).geturl().rstrip("/")
        return cls(address, project, credentials or unquote(userinfo) or None)

    def jobs(self) -> list[tuple[str, dict[str, Any]]]:
        """Return (state, job) pairs. A state is pending, running or finished."""
        answer = self._call("GET", "listjobs.json", params={"project": self.project})
        return [
            (state, job) for state in ("finished", "running", "pending") for job in answer[state]
        ]

    def start(
        self, job_id: str, spider: str, arguments: dict[str, str], settings: dict[str, str]
    ) -> None:
        form = {"project": self.project, "spider": spider, "jobid": job_id, **arguments}
        options = [f"{name}={value}" for name, value in settings.items()]
        self._call("POST", "schedule.json", data={**form, "setting": options})

    def cancel(self, job_id: str) -> None:
        self._call("POST", "cancel.json", data={"project": self.project, "job": job_id})

    def totals(self, spider: str, job_id: str) -> Totals | None:
        """Return the totals of a finished job; None if it died before it could write them."""
        name = TOTALS_FILE.format(spider=spider, job=job_id)
        with self._open("GET", quote(f"logs/{self.project}/{name}")) as response:
            line = response.content.removeprefix(TOTALS_MARK.encode())
        try:
            return msgspec.json.decode(line, type=Totals)
        except msgspec.DecodeError:
            return None

    def deploy(self, egg: bytes) -> str:
        """Upload the egg, make sure that it is the one that will run, and return its version."""
        version, project = str(time.time_ns() // 1_000_000), {"project": self.project}
        self._call(
            "POST", "addversion.json", data=project | {"version": version}, files={"egg": egg}
        )
        last = self._call("GET", "listversions.json", params=project)["versions"][-1]
        if last != version:
            raise NodeError(
                f"{self.url} runs the version that sorts last, which is {last!r}, not our "
                f"{version}. Remove it with delversion.json, or name another project in a schedule."
            )
        return version

    def _call(self, method: str, path: str, **options: Any) -> dict[str, Any]:
        """Return the answer to an API call."""
        with self._open(method, path, **options) as response:
            text = response.content
        try:
            answer: dict[str, Any] = msgspec.json.decode(text)
            status = answer["status"]
        except (ValueError, TypeError, KeyError):
            code = response.status_code
            raise NodeError(f"{self.url} does not answer as scrapyd does (HTTP {code}).") from None
        if status != "ok":  # scrapyd reports its errors with HTTP 200.
            last_line = str(answer.get("message") or status).strip().splitlines()[-1]
            advice = " Run `deploy` first." * (last_line == f"project '{self.project}' not found")
            raise NodeError(f"{self.url} says: {printable(last_line).rstrip('.')}.{advice}")
        return answer

    @contextmanager
    def _open(self, method: str, path: str, **options: Any) -> Iterator[requests.Response]:
        """Raise NodeError unless the node answers. A 404 is an answer."""
        user, _, password = (self.credentials or "").encode().partition(b":")
        try:
            with requests.request(
                method,
                f"{self.url}/{path}",
                auth=requests.auth.HTTPBasicAuth(user, password) if self.credentials else None,
                timeout=self.timeout if method == "GET" else SLOW_TIMEOUT,
                allow_redirects=method == "GET",  # A job's settings may hold passwords.
                verify=ssl.get_default_verify_paths().cafile or True,  # The system's authorities.
                stream=True,
                **options,
            ) as response:
                if not response.ok and response.status_code != 404:
                    raise NodeError(f"{self.url} is unavailable: {printable(response.reason)}.")
                yield response
        except OSError as error:
            cause: BaseException = error
            while cause.__context__:
                cause = cause.__context__
            raise NodeError(f"{self.url} is unavailable: {printable(str(cause))}.") from None
