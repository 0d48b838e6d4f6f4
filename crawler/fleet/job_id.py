"""The id of a scheduled job on scrapyd. On the node it also names the run's folder."""

import re
from datetime import UTC, datetime
from typing import NamedTuple, Self

RUN_NAME = re.compile(r"\d{8}T\d{9}")
_PATTERN = re.compile(rf"([\w-]+)-({RUN_NAME.pattern})-(\d+)of(\d+)(?:-retry(\d+))?")


def new_run_name() -> str:
    return datetime.now(UTC).strftime("%Y%m%dT%H%M%S%f")[:-3]


class JobId(NamedTuple):
    name: str
    run: str  # When it began.
    shard: int
    shards: int
    retry: int = 0

    @classmethod
    def parse(cls, text: str) -> Self | None:
        if not (match := _PATTERN.fullmatch(text)):
            return None
        return cls(match[1], match[2], int(match[3]), int(match[4]), int(match[5] or 0))

    @property
    def series(self) -> str:
        """What the runs that are compared with one another have in common."""
        return f"{self.name}-{self.shard}of{self.shards}"

    def __str__(self) -> str:
        crawl = f"{self.name}-{self.run}-{self.shard}of{self.shards}"
        return f"{crawl}-retry{self.retry}" if self.retry else crawl
