import pandas as pd
import pytest

from crawler.common.options import option_text
from crawler.library.frames import to_frame


@pytest.mark.parametrize(
    ("values", "declared", "dtype"),
    [
        ([1, 2], None, "int64"),
        ([2**60 + 1, None], "number", "Int64"),
        ([1, 2.5, None], "number", "float64"),
        ([None, None], "number", "float64"),
        ([True, None], None, "boolean"),
        ([2**70, 1], None, "object"),
        ([2**60 + 1, 0.5], None, "object"),
        ([["2024-01-31"], []], "date", "object"),
        (["00123", 5], None, "object"),
    ],
)
def test_a_column_has_the_type_that_holds_its_values(values, declared, dtype):
    column = to_frame([{"a": value} for value in values], {"a": declared})["a"]
    assert column.dtype == dtype
    assert column.dropna().tolist() == [value for value in values if value is not None]


def test_dates_are_dates_only_where_the_run_says_so():
    rows = [
        {"day": "2024-01-31", "zoned": "2024-01-31T10:00:00+02:00", "code": "2024-01-31"},
        {"day": "2024-02-01T08:30:00", "zoned": "2024-07-31T10:00:00+03:00"},
        {"late": "007"},
    ]
    frame = to_frame(rows, {"day": "date", "zoned": "date"})
    assert frame["day"].dt.hour.dropna().tolist() == [0, 8]
    assert frame["zoned"].dt.hour.dropna().tolist() == [8, 7]
    assert (frame["code"][0], frame["late"][2]) == ("2024-01-31", "007")


def test_any_collection_is_an_array():
    given = [(1, 2), {2, 1}, range(1, 3), pd.Series([1, 2]), list(pd.Series([1, 2]).to_numpy())]
    assert set(map(option_text, given)) == {"[1, 2]"}
