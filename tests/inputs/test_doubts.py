"""A number is right, or it is null and a warning counts it."""

import pickle

import pytest

from crawler.extraction.matches import Matches
from crawler.extraction.page import Page
from tests.support.pages import URL, column, extractor, listing


@pytest.mark.parametrize(
    ("cell", "number"),
    [
        ("$19<sup>99</sup>", 19.99),
        ("<sup>$</sup>1,299<sup>00</sup>", 1299),
        ("1.299<sup>95</sup> €", 1299.95),
        ("19€<sup>99</sup>", 19.99),
        ("19<sup>.99</sup>", 19.99),
        ("19,<sup>99</sup>", 19.99),
        ("<b>19</b><span class=price-cents>99</span>", 19.99),
        ("<b>19<i>.</i></b><span>99</span>", 19.99),
        ("-$19<sup>99</sup>", -19.99),
        ("19<!-- -->99", 1999),
        ("19<sup>99</sup>", None),
        ("10<sup>3</sup>", None),
        ("10<sup>-3</sup>", None),
        ("$19<sup>1</sup>", None),
        ("19.<sup>1</sup>", None),
        ("$19.99<sup>12</sup>", None),
        ("<b>19</b><small>99</small>", None),
        ("$<span>19</span><span>99</span>", None),
        ("5<br>100", None),
        ("<sup>1</sup>/<sub>5</sub>", None),
        ("<sup>1</sup> Price 19", None),
        ("19 ⁹⁹", None),
        ("1,200<sup>[3]</sup>", 1200),
        ("$1,200<sup><a href=#n>12</a></sup>", 1200),
        ("$1,200<a href=#n><sup>12</sup></a>", 1200),
        ("<a href=/p>$19<sup>99</sup></a>", 19.99),
        ("19<sup>*</sup>", 19),
        ("50 m<sup>2</sup>", 50),
        ("<del>20</del><ins>15</ins>", 15),
        ("Was <s>$20</s> now $15<sup>50</sup>", 15.5),
        ("15 <span style='text-decoration: line-through'>20</span>", 15),
        ("<style>.old{text-decoration:line-through}</style><b class=old>20</b> 15", 15),
        ("<del>$20</del> -25%", None),
        ("<del>$20</del> Save $5", None),
        ("<del>$20</del>", 20),
        ("<del><u class=n>20</u></del><u class=n>15</u>", 15),
        ("<u class=n>10-20</u><u class=n>3</u>", None),
        ("<u class=n>from</u><u class=n>3</u>", 3),
    ],
)
def test_a_number_in_markup_is_right_or_null_and_counted(cell, number):
    field = {"selector": ".n" if "class=n>" in cell else "p", "number": True}
    found = listing(f"<p>{cell}</p>", items="p", field__x=field)
    assert found.rows[0].values["x"] == number
    assert len(found.remarks.doubts["x"]) == (number is None)


@pytest.mark.parametrize(
    ("cell", "regex", "number"),
    [
        ("19<sup>99</sup>", r"[\d.]+", None),
        ("$19<sup>99</sup>", r"[\d.]+", 19.99),
        ("19<sup>99</sup> for 3", r"for (\d+)", 3),
        ("<s>20</s> 15", r"\d+", 15),
        ("<s>Was 20</s> 15", r"Was (\d+)", 20),
    ],
)
def test_a_regex_does_not_make_another_number(cell, regex, number):
    field = {"selector": "p", "number": True, "regex": regex}
    assert column(f"<p>{cell}</p>", "p", field) == [number]


def test_the_warnings_of_a_run():
    price = {"selector": "b", "number": True}
    arguments = {
        "items": "p",
        "field.price": price,
        "field.name": ".nmae",
        "field.title": "h1",
        "field.code": {"selector": ".name", "regex": r"\d+"},
        "follow": "a",
        "detail.price": price,
    }
    html = "<h1>Shop</h1><p><b>1<sup>99</sup></b><i class=name>Cup</i><p><b>2</b><p><p hidden>"
    page, matches = Page(URL, html, False), Matches()
    for _ in range(2):  # As they come from a worker process.
        found = extractor(**arguments).listing(page, paging=False)
        matches.note_listing(pickle.loads(pickle.dumps(found)))
    matches.note("detail.", pickle.loads(pickle.dumps(extractor(**arguments).detail(page))))
    in_rows, in_details, hidden = matches.warnings()
    assert in_rows.startswith("field.price: 2 cells") and "'1 99'" in in_rows
    assert in_details.startswith("detail.price: 1 cell ")
    assert hidden.startswith("Left out 2 rows")
    assert {name: matches.hint(name) for name in matches.never_matched(arguments)} == {
        "field.name": "The page has no class 'nmae', but it has 'name'.",
        "field.title": "It matches on the page, but not inside a row.",
        "field.code": "The selector finds 'Cup', but the regex does not match that.",
        "follow": "Is the selector right?",
    }


def test_doubtful_cells_of_json_are_counted():
    found = listing('["1.2k", "3", 4, null]', items="@", field__x={"selector": "@", "number": True})
    assert [row.values["x"] for row in found.rows] == [None, 3, 4, None]
    assert found.remarks.doubts == {"x": ["1.2k"]}
