"""What a run is, where its files go, and how to name it: settled before anything is touched."""

import hashlib
import json
import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from crawler.common.options import as_options
from crawler.ledger import folder
from crawler.secrets.hiding import Secrets
from crawler.secrets.lifting import OF_ACCOUNT

SCRAPYD_ARGUMENTS = ("_job", "_version")
SOURCES = ("url", "file", "sitemap")
POSITIONAL = "*"  # The argument under which a script's positional arguments are recorded.


def digest_of(arguments: object) -> str:
    try:
        text = json.dumps(arguments, sort_keys=True, default=repr)
    except TypeError:  # A script may pass a dict with any keys.
        text = repr(arguments)
    return hashlib.sha256(text.encode()).hexdigest()


class Extent(NamedTuple):
    """What is known of the start requests before they are read."""

    requests: int | None = None
    is_open_ended: bool = False
    has_many_hosts: bool = True  # So reading far ahead can turn up another.


@dataclass(frozen=True)
class Work:
    """What is crawled. A spider may bring its own, as `work`; any other gets a default."""

    spider: str
    # What failed.jsonl records, so that `retry` can build the spider again.
    arguments: dict[str, Any]
    settings: dict[str, Any] = field(default_factory=dict)
    extent: Extent = field(default_factory=Extent)
    # The host of each start request, where that is far quicker to tell than the request.
    start_hosts: Callable[[], Iterable[str]] | None = None
    inputs: Sequence[Path] = ()
    input_digest: str = ""
    # The values of the placeholders that stand in `arguments` for secrets that were written out.
    secrets: dict[str, str] = field(default_factory=dict, repr=False)
    is_resumable: bool = True
    is_practice: bool = False
    column_types: dict[str, str] = field(default_factory=dict)  # "number" or "date", for exports.
    has_files: bool = False
    has_key: bool = False
    default_folder: Path = Path()
    may_move: bool = False  # If another run has the folder, it takes one beside it.
    # For `retry`: it continues the folder's run. `rewrites` is the failed.jsonl it was given.
    is_retry: bool = False
    rewrites: Path | None = None

    @property
    def identity(self) -> str:
        """Two commands with the same identity are the same run."""
        parts = [self.is_retry, self.spider, self.arguments, self.input_digest]
        # A run resumes with a corrected login or header. Any other secret may change the rows.
        chosen = [v for name, v in self.secrets.items() if not name.startswith(OF_ACCOUNT)]
        return digest_of(parts if self.is_retry else parts + sorted(chosen))

    @property
    def source(self) -> str:
        """Runs with the same source crawl the same list, though perhaps with other selectors."""
        return digest_of([self.arguments.get(name) for name in SOURCES])


@dataclass(frozen=True)
class Place:
    """Where its files go."""

    folder: Path
    job_folder: Path | None = None  # JOBDIR.
    previous_folder: Path | None = None  # PREVIOUS_DIR.
    keeps_pages: bool = False

    @property
    def ledger(self) -> Path:
        return (self.job_folder or self.folder) / folder.LEDGER

    def file_names(self, work: Work) -> list[str]:
        """Return the names that the run needs in its folder."""
        optional = {folder.PAGES: self.keeps_pages, folder.CHANGES: work.has_key}
        return [*folder.ALL_FILES, *(name for name, is_used in optional.items() if is_used)]


@dataclass(frozen=True)
class Command:
    """How the user started it, and so how to go on with it."""

    words: Sequence[str]  # They resume it.
    secrets: Secrets
    retry_spider: str = "retry"
    scrapyd_job: str | None = None

    def to_retry(self, work: Work, place: Place) -> list[str]:
        """The same settings and feeds, for what failed."""
        words = [self.words[0], "crawl", self.retry_spider]
        words += ["-a", f"file={work.rewrites or place.folder / folder.FAILED}"]
        for option, value in zip(self.words, self.words[1:], strict=False):
            elsewhere = value.startswith("OUTPUT_DIR=") and not work.is_retry
            if option in ("-s", "-o", "-O") and not elsewhere:
                words += [option, value]
        return words

    def to_crawl(self, arguments: Mapping[str, str]) -> list[str]:
        """The same command, with some arguments added or replaced."""
        words: list[str] = []
        for word in self.words:
            is_replaced = words[-1:] == ["-a"] and word.partition("=")[0] in arguments
            words = words[:-1] if is_replaced else [*words, word]
        return words + as_options(arguments)

    def to_extract(self, arguments: Mapping[str, Any], place: Place) -> list[str]:
        words = [self.words[0], "extract", *as_options(arguments)]
        for name, path in (("OUTPUT_DIR", place.folder), ("JOBDIR", place.job_folder)):
            if path and (name == "JOBDIR" or path != Path()):
                words += ["-s", f"{name}={path}"]
        return words

    def shown(self, words: Sequence[str]) -> str:
        """Return a command as one line, without its secrets."""
        return shlex.join(map(self.secrets.hide_in_option, words))
