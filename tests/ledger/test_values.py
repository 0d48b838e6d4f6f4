import json
import sys
from collections import OrderedDict, defaultdict, namedtuple
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawler.ledger.codec import TAG, Unstorable, is_plain, pack, unpack
from tests.differential.components import Listing, Product

KEYS = st.none() | st.integers() | st.text() | st.just(TAG) | st.binary() | st.dates()
VALUES = st.recursive(
    KEYS
    | st.booleans()
    | st.floats()
    | st.datetimes().map(lambda at: at.replace(fold=0))
    | st.decimals(),
    lambda parts: st.lists(parts) | st.tuples(parts, parts) | st.dictionaries(KEYS, parts),
    max_leaves=8,
)


@dataclass
class Doubled:
    n: int
    parts: list = field(default_factory=list)

    def __post_init__(self):
        self.n *= 2


def stored(value):
    return unpack(json.loads(json.dumps(pack(value), allow_nan=False)))


@given(VALUES)
def test_a_value_comes_back_with_its_types(value):
    assert repr(stored(value)) == repr(value)


@pytest.mark.parametrize(
    "value",
    [
        {1},
        frozenset({(1, "a")}),
        datetime(2020, 1, 2, tzinfo=UTC),
        Listing("a"),
        Product(name="a", seen=(date(2020, 1, 2), Decimal("1.10"))),
    ],
    ids=repr,
)
def test_sets_and_items_come_back(value):
    assert (type(stored(value)), stored(value), is_plain(value)) == (type(value), value, False)


@pytest.mark.parametrize(
    "value",
    [
        object(),
        len,
        OrderedDict(a=1),
        defaultdict(list),
        namedtuple("Pair", "a b")(1, 2),
        Doubled(1),
        datetime(2020, 1, 2, tzinfo=ZoneInfo("Europe/Paris")),
    ],
    ids=lambda value: type(value).__name__,
)
def test_what_would_come_back_changed_is_refused(value):
    with pytest.raises(Unstorable):
        pack({"deep": [value]})


def test_a_list_that_holds_itself_is_refused():
    loop = []
    loop.append(loop)
    with pytest.raises(Unstorable, match="holds itself"):
        pack(loop)


@pytest.mark.parametrize("name", ["colorsys:Item", "pathlib:Path", "json:loads", "date", 5, [1]])
def test_reading_builds_only_known_types_and_imports_nothing(name):
    before = set(sys.modules)
    with pytest.raises(ValueError, match="cannot be built"):
        unpack({TAG: name, "value": {}})
    assert set(sys.modules) == before
