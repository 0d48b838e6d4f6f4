"""Items as SQLite and Parquet. A column gets the one type that holds all its values, or JSON."""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from datetime import date, datetime
from decimal import Decimal
from enum import Enum, auto
from pathlib import Path
from typing import IO, Any

from crawler.common.extras import needs_extra
from crawler.common.text import json_line
from crawler.export import ExportError, Items, Types

BATCH_BYTES = 4 << 20  # Roughly.
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(T\d\d:\d\d(:\d\d(\.\d{1,6})?)?([+-]\d\d:\d\d|Z)?)?")


class Kind(Enum):
    BOOLEAN = auto()
    INTEGER = auto()  # That a float holds too.
    LONG = auto()
    DECIMAL = auto()  # Past 64 bits, up to 38 digits.
    FLOAT = auto()
    TEXT = auto()
    TEXTS = auto()
    DATE = auto()
    TIME = auto()
    ZONED_TIME = auto()
    SCALAR = auto()  # Text in some rows, and numbers in others.
    JSON = auto()


_DATES = {Kind.DATE, Kind.TIME, Kind.ZONED_TIME}
# The first that holds all of a column's kinds is taken.
_WIDER = {
    Kind.LONG: {Kind.INTEGER, Kind.LONG},
    Kind.DECIMAL: {Kind.INTEGER, Kind.LONG, Kind.DECIMAL},
    Kind.FLOAT: {Kind.INTEGER, Kind.FLOAT},
    Kind.TEXT: {Kind.TEXT, *_DATES},
    Kind.SCALAR: {Kind.INTEGER, Kind.LONG, Kind.FLOAT, Kind.TEXT, *_DATES},
}
# A column's declared type, and what makes a value fit it.
_Column = tuple[Any, Callable[[Any], Any]]


def write_sqlite(items: Items, file: IO[bytes], types: Types) -> None:
    by_kind: dict[Kind, _Column] = {
        Kind.BOOLEAN: ("BOOLEAN", bool),
        **dict.fromkeys((Kind.INTEGER, Kind.LONG), ("INTEGER", int)),
        Kind.FLOAT: ("REAL", float),
        Kind.TEXT: ("TEXT", _text),
        Kind.DATE: ("DATE", str),
        **dict.fromkeys((Kind.TIME, Kind.ZONED_TIME), ("DATETIME", str)),
        Kind.SCALAR: ("", lambda value: _text(value) if isinstance(value, str) else value),
    }
    columns = {n: by_kind.get(kind, ("TEXT", _json)) for n, kind in _kinds(items(), types).items()}
    # SQLite tells no `Name` from `name`.
    names = _distinct(columns, lambda name: name.encode().lower())
    quoted = ('"{}"'.format(name.replace('"', '""')) for name in names)
    heads = (f"{name} {kind}" for name, (kind, _) in zip(quoted, columns.values(), strict=True))
    try:
        with closing(sqlite3.connect(file.name)) as db, db:
            db.execute("PRAGMA journal_mode = OFF")
            db.execute(f"CREATE TABLE items ({', '.join(heads)})")
            places = ", ".join("?" * len(names))
            db.executemany(f"INSERT INTO items VALUES ({places})", _rows(items(), columns))
    except sqlite3.Error as error:
        raise ExportError(str(error)) from None


def write_parquet(items: Items, file: IO[bytes], types: Types) -> None:
    try:
        import pyarrow as pa
        from pyarrow.parquet import ParquetWriter
    except ImportError:
        raise ExportError(f"it {needs_extra('parquet')}") from None
    by_kind: dict[Kind, _Column] = {
        Kind.BOOLEAN: (pa.bool_(), bool),
        **dict.fromkeys((Kind.INTEGER, Kind.LONG), (pa.int64(), int)),
        Kind.DECIMAL: (pa.decimal128(38), Decimal),
        Kind.FLOAT: (pa.float64(), float),
        Kind.TEXT: (pa.string(), _text),
        Kind.TEXTS: (pa.list_(pa.string()), lambda texts: list(map(_text, texts))),
        Kind.DATE: (pa.date32(), date.fromisoformat),
        Kind.TIME: (pa.timestamp("us"), datetime.fromisoformat),
        Kind.ZONED_TIME: (pa.timestamp("us", "UTC"), datetime.fromisoformat),
    }
    as_json = (pa.json_(), _json)
    columns = {name: by_kind.get(kind, as_json) for name, kind in _kinds(items(), types).items()}
    kinds = [kind for kind, _ in columns.values()]
    schema = pa.schema(zip(_distinct(columns, str), kinds, strict=True))
    with ParquetWriter(file, schema) as writer:
        for batch in _batches(_rows(items(), columns)):
            arrays = list(map(pa.array, zip(*batch, strict=True), kinds))
            writer.write_batch(pa.record_batch(arrays, schema=schema))


def check_replaceable(path: Path) -> None:
    """An export replaces the whole file, so a database must hold nothing else."""
    if any(path.with_name(path.name + suffix).exists() for suffix in ("-wal", "-journal")):
        raise ExportError("another program has it open, or did not close it")
    address = f"{path.resolve().as_uri()}?mode=ro&immutable=1"
    query = "SELECT name FROM sqlite_master WHERE tbl_name != 'items' AND name NOT GLOB 'sqlite_*'"
    with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as db:
        for (name,) in db.execute(query):
            raise ExportError(f"it also holds {name!r}, which would be lost; choose another name")


def _kinds(items: Iterable[dict[str, Any]], types: Types) -> dict[str, Kind]:
    found: dict[str, set[Kind]] = defaultdict(set)
    for item in items:
        for name, value in item.items():
            kinds = found[name]
            if value is not None:
                kinds.add(_kind_of(value, types.get(name) == "date"))
    if_empty = {"number": Kind.FLOAT, "date": Kind.DATE}
    return {
        name: _common(kinds) if kinds else if_empty.get(types.get(name, ""), Kind.TEXT)
        for name, kinds in found.items()
    } or {"url": Kind.TEXT}  # A table needs a column.


def _common(kinds: set[Kind]) -> Kind:
    if len(kinds) == 1:
        return next(iter(kinds))
    return next((wider for wider, held in _WIDER.items() if kinds <= held), Kind.JSON)


def _kind_of(value: Any, is_date: bool) -> Kind:
    match value:
        case str() if is_date and (iso := _ISO_DATE.fullmatch(value)):
            with suppress(ValueError):
                is_zoned = datetime.fromisoformat(value).tzinfo
                return Kind.ZONED_TIME if is_zoned else Kind.TIME if iso[1] else Kind.DATE
            return Kind.TEXT
        case str():
            return Kind.TEXT
        case bool():
            return Kind.BOOLEAN
        case int() if -(2**63) <= value < 2**63:
            return Kind.INTEGER if abs(value) <= 2**53 else Kind.LONG
        case int() if abs(value) < 10**38:
            return Kind.DECIMAL
        case float():
            return Kind.FLOAT
        case list() if all(isinstance(part, str) for part in value):
            return Kind.TEXTS
    return Kind.JSON


def _distinct(names: Iterable[str], fold: Callable[[str], object]) -> list[str]:
    """Return names that the format takes. Of two that it cannot tell apart, one gets a number."""
    wanted = [_text(name).replace("\0", "\\x00") for name in names]
    reserved, taken, chosen = set(map(fold, wanted)), set(), []
    for name in wanted:
        unique, number = name, 1
        while fold(unique) in taken or (unique != name and fold(unique) in reserved):
            unique = f"{name}_{(number := number + 1)}"
        taken.add(fold(unique))
        chosen.append(unique)
    return chosen


def _rows(items: Iterable[dict[str, Any]], columns: dict[str, _Column]) -> Iterator[list[Any]]:
    for item in items:
        yield [None if (v := item.get(n)) is None else fit(v) for n, (_, fit) in columns.items()]


def _batches(rows: Iterable[list[Any]]) -> Iterator[list[list[Any]]]:
    batch, size = [], 0
    for row in rows:
        batch.append(row)
        if (size := size + len(repr(row))) > BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _text(value: str) -> str:
    """Half of a surrogate pair has no UTF-8."""
    return value if value.isascii() else value.encode(errors="backslashreplace").decode()


def _json(value: Any) -> str:
    return json_line(value).decode().rstrip()
