"""What a run is, and where its files go: settled before anything is touched."""

import hashlib
import json
import shlex
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from crawler.common.secrets import Secrets
from crawler.ledger import folder
from crawler.ledger.rows import RowKey

SCRAPYD_ARGUMENTS = ("_job", "_version")
SOURCES = ("url", "file", "sitemap")
POSITIONAL = "*"  # The argument under which a script's positional arguments are recorded.


def digest_of(arguments: object) -> str:
    try:
        text = json.dumps(arguments, sort_keys=True, default=repr)
    except TypeError:  # A script may pass a dict with any keys.
        text = repr(arguments)
    return hashlib.sha256(text.encode()).hexdigest()


@dataclass
class RunPlan:
    """A spider may bring its own, as `run_plan`; any other gets a default."""

    spider: str
    # What failed.jsonl records, so that `retry` can build the spider again.
    arguments: dict[str, Any]
    settings: dict[str, Any] = field(default_factory=dict)
    default_folder: Path = Path()
    inputs: list[Path] = field(default_factory=list)
    input_digest: str = ""
    resumable: bool = True
    practice: bool = False
    column_types: dict[str, str] = field(default_factory=dict)  # "number" or "date", for exports.
    chosen: dict[str, Any] = field(default_factory=dict)  # By items=auto, once it has a list.
    unmatched: list[str] = field(default_factory=list)  # Selectors that no page matched.
    # For a project's own spiders: if another run has the folder, take one beside it.
    may_move: bool = False
    # For `retry`: it continues the folder's run. `rewrites` is the failed.jsonl it was given.
    is_retry: bool = False
    rewrites: Path | None = None
    # How many start requests there are, if known.
    expected: int | None = None
    open_ended: bool = False
    # Whether reading far ahead in the start requests can turn up another host.
    many_hosts: bool = True
    # From the settings and the command line.
    folder: Path = Path()
    job_folder: Path | None = None  # JOBDIR.
    previous_folder: Path | None = None  # PREVIOUS_DIR.
    notify_urls: list[str] = field(default_factory=list, repr=False)
    notifying_recipe: Path | None = None  # The recipe, if it sets NOTIFY.
    keeps_pages: bool = False
    row_key: RowKey | None = None
    command: list[str] = field(default_factory=list)
    retry_spider: str = "retry"
    scrapyd_job: str | None = None
    secrets: Secrets = field(default_factory=Secrets)

    @property
    def ledger(self) -> Path:
        return (self.job_folder or self.folder) / folder.LEDGER

    @property
    def file_names(self) -> list[str]:
        """The names that the run needs in its folder."""
        optional = {folder.PAGES: self.keeps_pages, folder.CHANGES: self.row_key}
        return [*folder.ALL_FILES, *(name for name, is_used in optional.items() if is_used)]

    @property
    def identity(self) -> str:
        """Two commands with the same identity are the same run."""
        parts = [self.is_retry, self.spider, self.arguments, self.input_digest]
        return digest_of(parts)

    @property
    def source(self) -> str:
        """Runs with the same source crawl the same list, though perhaps with other selectors."""
        return digest_of([self.arguments.get(name) for name in SOURCES])

    def retry_command(self) -> list[str]:
        """The same settings and feeds, for what failed."""
        words = [self.command[0], "crawl", self.retry_spider]
        words += ["-a", f"file={self.rewrites or self.folder / folder.FAILED}"]
        for option, value in zip(self.command, self.command[1:], strict=False):
            elsewhere = value.startswith("OUTPUT_DIR=") and not self.is_retry
            if option in ("-s", "--set", "-o", "-O") and not elsewhere:
                words += [option, value]
        return words

    def extract_command(self, names: list[str]) -> list[str]:
        """With these of the run's selectors, for the user to mend."""
        words = [self.command[0], "extract"]
        for name in names:
            value = (self.chosen | self.arguments)[name]
            words += ["-a", f"{name}={value if isinstance(value, str) else json.dumps(value)}"]
        for name, place in (("OUTPUT_DIR", self.folder), ("JOBDIR", self.job_folder)):
            if place and (name == "JOBDIR" or place != Path()):
                words += ["-s", f"{name}={place}"]
        return words

    def shown(self, command: list[str]) -> str:
        """Return a command as one line, without its secrets."""
        return shlex.join(map(self.secrets.hide_in_option, command))
