"""What the ledger keeps about a run, beside its requests."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Generic, Protocol, TypeVar

T = TypeVar("T")


class Topic(StrEnum):
    """Notes of which there is one for each of many keys."""

    LANDING = "landed"  # Page id -> the request that a redirect brought there.
    ROWS = "rows"  # Digest of a page's rows -> the URL that showed them first.
    LIST = "list"  # A list's name -> how far it has come, and why it ended.
    KEPT = "kept"  # Digest of a URL -> where pages.warc.gz has it, if it can be revalidated.
    PAGE = "page"  # Request id -> the PageNote of its latest record in pages.warc.gz.
    ROW_KEY = "key"  # A written row's identity -> a digest of its values.
    TOLD = "told"  # Digest of a change or an emptied column -> 1, once NOTIFY has had it.
    SHARED_OBJECT = "shared"  # Label -> its latest value.
    ITEM_TYPES = "item"  # Place in items.jsonl -> the item with its types.
    WITHHELD = "withheld"  # Request id -> what failed.jsonl leaves out.
    UNSTORED = "unstored"  # Request id -> True, if a project's filter let it into memory only.
    CLOSED_SPIDER = "closed"  # Request id -> True, if its callback closed the spider.


@dataclass
class Tallies:
    """Counts that are committed with the outcomes, and so survive a resume."""

    items: int = 0
    duplicates: int = 0
    start_items: int = 0
    position: int = 0  # How far `list_pages` has read its source.
    repeated_rows: int = 0  # Left out, because of their key.
    unchanged: int = 0  # Pages that were answered with 304.
    bytes_saved: int = 0
    items_in_closed_feeds: int = 0


class Storage(Protocol):
    def read_note(self, key: str) -> Any: ...
    def write_note(self, key: str, value: object) -> None: ...
    def read_notes(self, prefix: str) -> Iterator[tuple[str, Any]]: ...


class Note(Generic[T]):
    """An attribute that is read from the ledger, and written to it."""

    def __init__(self, default: T) -> None:
        self._default = default

    def __set_name__(self, owner: type, name: str) -> None:
        self._key = name

    def __get__(self, notes: "Notes", owner: type) -> T:
        value: T | None = notes.storage.read_note(self._key)
        return self._default if value is None else value

    def __set__(self, notes: "Notes", value: T) -> None:
        notes.storage.write_note(self._key, value)


@dataclass
class Notes:
    storage: Storage

    spider = Note("")
    source = Note("")
    practice = Note(False)
    column_types = Note[dict[str, str]]({})
    has_files = Note(False)  # Whether it downloads into `files/`.
    # For `scrapy extract`, so only of a crawl by `list_pages` that keeps its pages.
    arguments = Note[dict[str, Any]]({})
    settings = Note[dict[str, Any]]({})
    started_at = Note("")
    hashes_fingerprints = Note(False)  # Whether an id is cut from a fingerprint's digest.
    folder = Note[str | None](None)  # Only if the ledger is elsewhere, so that a folder can move.
    previous = Note("")  # The previous finished run's folder, from this one's.
    series = Note("")  # Of a scheduled run: its job and shard.
    notifying_recipe = Note("")  # The path of the recipe, if that sets NOTIFY.
    # Of the crawl, or of the latest retry.
    identity = Note("")
    command = Note("")
    finished = Note(False)
    first_attempt = Note(0)
    rewrites = Note[str | None](None)  # The failed.jsonl that a retry was given.
    # As of the latest commit.
    attempt = Note(0)
    tallies = Note[dict[str, int]]({})
    marks = Note[dict[str, Any]]({})  # File name -> Mark.
    failed_mark = Note[Any](None)  # The Mark of failed.jsonl as a retry left it.
    feed_tails = Note[dict[str, Any]]({})  # Path -> Tail.
    row_key = Note[list[Any]]([])
    is_compared = Note(False)  # changes.jsonl is up to date.
    compared_rows = Note(0)
    full_page = Note(0)  # How many rows a page had, when a list last had several pages.
    has_lost_paging = Note(False)
    has_dropped_rows = Note(False)  # They lay past the end of their list.
    chosen = Note[dict[str, Any]]({})  # What items=auto stands for: `items` and each `field.NAME`.
    chosen_for = Note("")  # A digest of the source.
    list_look = Note[list[Any]]([])  # Of the first list page that had rows.
    warnings = Note[list[str]]([])
    cookies = Note[list[Any]]([])

    def get(self, topic: Topic, key: str) -> Any:
        return self.storage.read_note(f"{topic}:{key}")

    def all(self, topic: Topic) -> Iterator[tuple[str, Any]]:
        return self.storage.read_notes(f"{topic}:")

    def set(self, topic: Topic, key: str, value: object) -> None:
        """None removes the note."""
        self.storage.write_note(f"{topic}:{key}", value)
