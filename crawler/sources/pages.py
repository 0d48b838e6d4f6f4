"""Page ranges, URL templates and shards."""

import hashlib
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass

from w3lib.url import canonicalize_url

from crawler.common.textfile import SourceError

_PART = re.compile(r"(\d{1,18})(?:\s*([-–])\s*(\d{1,18})?\s*(?::\s*(\d{1,18}))?)?", re.ASCII)
_PLACEHOLDER = re.compile(r"\{page(?::(0?\d{0,2}d?))?\}")


@dataclass(frozen=True)
class Pages:
    ranges: tuple[range, ...]
    # The first page and step of a final range that goes on until the list ends.
    open_from: tuple[int, int] | None = None

    @classmethod
    def parse(cls, text: str) -> "Pages":
        ranges, open_from = [], None
        for part in text.split(","):
            match = _PART.fullmatch(part.strip())
            if not match:
                raise SourceError(
                    f"pages: {part!r} is not a range; write 1-200, 1,3,5-9, 0-980:20 or 1-"
                )
            if open_from:
                raise SourceError("pages: an open range must come last")
            first, step = int(match[1]), int(match[4] or 1)
            last = int(match[3] or first)
            if last < first or not step:
                raise SourceError(f"pages: {part!r} holds no pages")
            if match[2] and not match[3]:
                open_from = first, step
            else:
                ranges.append(range(first, last + 1, step))
        return cls(tuple(ranges), open_from)

    def rising(self) -> "Pages":
        """Return them sorted, to be followed one by one. A repeated number would end the list."""
        pages = Pages(tuple(sorted(self.ranges, key=lambda part: part.start)), self.open_from)
        if any(part[-1] >= later[0] for part, later in itertools.pairwise(pages._parts)):
            raise SourceError("pages: ranges that are followed to the list's end must not overlap")
        return pages

    @property
    def count(self) -> int:
        return sum(map(len, self.ranges))

    @property
    def first(self) -> int | None:
        return next((part[0] for part in self._parts), None)

    @property
    def offset_step(self) -> int:
        """The step of numbers that count rows, as in 0-980:20. It is 1 where they count pages."""
        parts = self._parts
        return parts[0].step if len(parts) == 1 and parts[0].start % parts[0].step <= 1 else 1

    def after(self, number: int) -> int | None:
        """Return the next page; None after the last."""
        return _following(self._parts, number)

    def before(self, number: int) -> int | None:
        return _following([part[::-1] for part in reversed(self._parts)], number)

    @property
    def _parts(self) -> list[range]:
        endless = [range(self.open_from[0], 10**30, self.open_from[1])] if self.open_from else []
        return [*self.ranges, *endless]

    def numbers(self, skip: int = 0) -> Iterator[int]:
        """Yield the pages of the closed ranges."""
        for pages in self.ranges:
            yield from pages[skip:]
            skip = max(skip - len(pages), 0)


def _following(parts: list[range], number: int) -> int | None:
    for part, later in itertools.zip_longest(parts, parts[1:]):
        if number in part:
            return number + part.step if number != part[-1] else later[0] if later else None
    return None


def is_template(url: str) -> bool:
    return bool(_PLACEHOLDER.search(url))


def fill(template: str, page: int) -> str:
    return _PLACEHOLDER.sub(lambda match: format(page, match[1] or "d"), template)


@dataclass(frozen=True)
class Shard:
    index: int = 1
    of: int = 1

    @classmethod
    def parse(cls, text: str) -> "Shard":
        match = re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", text, re.ASCII)
        if not match or not 1 <= int(match[1]) <= int(match[2]):
            raise SourceError(f"shard: {text!r} is not K/N with K from 1 to N, such as 2/4")
        return cls(int(match[1]), int(match[2]))

    def __contains__(self, url: str) -> bool:
        """By a hash of the URL, so that order, spelling and machine make no difference."""
        if self.of == 1:
            return True
        try:
            url = canonicalize_url(url)
        except ValueError:
            url = ascii(url)
        digest = hashlib.sha256(url.encode()).digest()
        return int.from_bytes(digest[:8]) % self.of == self.index - 1
