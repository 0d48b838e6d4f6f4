"""The request behind a list that JavaScript builds. With it, the job is an ordinary one."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from crawler.common.calls import PAGE, Call
from crawler.job.job import Job
from crawler.job.variables import table
from crawler.ledger.records import Note, Record
from crawler.tasks import Task

_OF_THE_PAGE = ("url", "json", "form", "next", "render")


class Behind(NamedTuple):
    request: dict[str, Any]  # `url`, its body and headers, and its paging.
    selectors: dict[str, Any]

    @property
    def headers(self) -> dict[str, str]:
        """They may hold a token that expires, so they are no part of the job or of its tasks."""
        return table(self.request, "header")

    def applied_to(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Return the user's arguments with this request in the place of the page's."""
        kept = {name: v for name, v in values.items() if name.partition(".")[0] not in _OF_THE_PAGE}
        return kept | {n: v for n, v in self.request.items() if not n.startswith("header.")}


class BehindRecord(Record):
    """Only the ledger has it, as it has the cookies: its headers may hold a session's token."""

    request_behind = Note[dict[str, Any]]({})


def first_call(job: Job) -> Call:
    return job.template.fill({PAGE: job.numbered.first})


def first_task_behind(job: Job, page: Task) -> Task:
    """The page's own task leads to it, and has no rows."""
    return Task(first_call(job), home=page.home, number=job.numbered.first)
