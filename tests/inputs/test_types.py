"""`type.NAME`: from the arguments to the cells, the warnings and the workbook."""

import json
import pickle
from datetime import UTC, datetime, timedelta

import openpyxl
import pytest
from scrapy.exceptions import UsageError

from crawler.extraction import ExtractionError
from crawler.extraction.matches import Matches
from crawler.extraction.page import Page
from crawler.job.job import Job
from crawler.sources.tomlfile import flatten_fields
from tests.support.site import Reply

FETCHED = datetime(2020, 3, 1, 12, tzinfo=UTC)
HTML = """<html lang="pl-PL">
<p><b>1.299 €</b><i>wczoraj</i><i>4 listopada 2019</i><a href=/1>Ref 7 of 03/04/2019</a></p>
<p><b>n/a</b><i>n/a</i><a href=/2>Ref 8 of 25/04/2019</a></p>"""


def extractor(arguments):
    return Job.of({"url": "http://a.test", **flatten_fields(arguments)}).extractor


def page(text, fetched_at=FETCHED):
    return Page("http://a.test/", text, False, fetched_at=fetched_at)


@pytest.mark.parametrize(
    ("field", "declared", "expected"),
    [
        ("b", "number:,", [1299, None]),
        ({"selector": "b", "type": "number:,"}, None, [1299, None]),
        ({"selector": "b", "number": "."}, "number:,", [1299, None]),
        ("i", "date", ["2020-02-29", None]),
        ({"selector": "i", "all": True, "type": "date"}, None, [["2020-02-29", "2019-11-04"], []]),
        ({"selector": "a", "regex": "of (.*)"}, "date", [None, "2019-04-25"]),
        ({"selector": "a", "regex": "of (.*)"}, "Date:dmy", ["2019-04-03", "2019-04-25"]),
        ({"selector": "a", "regex": "of (.*)", "type": "date"}, "date:MDY", ["2019-03-04", None]),
    ],
)
def test_fields_and_details(field, declared, expected):
    types = {"type": {"x": declared}} if declared else {}
    listing = extractor({"items": "p", "field.x": field, **types}).listing(page(HTML), False)
    assert [row.values["x"] for row in listing.rows] == expected
    if not isinstance(expected[0], list):
        details = extractor({"follow": "a", "detail.x": field, **types}).detail(page(HTML))
        assert details == {"x": expected[0]}


def test_rows_that_share_their_values_count_a_doubt_once():
    arguments = {"follow": "a", "field.x": "b", "type.x": "date"}
    listing = extractor(arguments).listing(page(HTML), False)
    assert (len(listing.rows), listing.remarks.doubts) == (2, {"x": ["1.299 €"]})


def test_the_warning_names_the_order_also_from_a_worker_process():
    rows = json.dumps([{"x": "n/a"}, {"x": "03/04/2026"}, {"x": ""}, {"x": None}])
    listing = extractor({"items": "@", "type.x": "date"}).listing(page(rows), False)
    matches = Matches()
    matches.note_listing(pickle.loads(pickle.dumps(listing)))
    (warning,) = matches.warnings()
    assert all(part in warning for part in ("2 cells", "'03/04/2026'", "date:DMY"))


def test_a_required_date_in_doubt_fails_its_page():
    field = {"selector": "x", "required": True, "type": "date"}
    with pytest.raises(ExtractionError, match=r"not clearly a date: '3/4/2026'.*date:DMY"):
        extractor({"field.x": field}).listing(page('{"x": "3/4/2026"}'), False)


def test_a_repeated_page_is_known_though_its_relative_dates_have_moved():
    read = extractor({"items": "p", "field.x": "i", "type.x": "date"}).listing
    first, again = (
        read(page("<p><i>2 hours ago</i></p>", FETCHED + timedelta(seconds=later)), True)
        for later in (0, 5)
    )
    assert first.rows != again.rows
    assert first.digests == again.digests


@pytest.mark.parametrize(
    ("arguments", "fix"),
    [
        ({"field.price": "b", "type.price": "float"}, "no type 'float'; choose from 'number'"),
        ({"field.day": {"selector": "b", "type": "date:YMD"}}, "field.day: .* 'date:DMY'"),
        ({"field.price": "b", "type.prize": "number"}, "did you mean 'price'"),
        ({"type.price": "number"}, "add field.price="),
        ({"items": ".row", "type.price": "number"}, "no field 'price'"),
        ({"field.x": {"selector": "b", "type": "date", "number": True}}, "not both"),
    ],
)
def test_a_mistake_is_a_usage_error(arguments, fix):
    with pytest.raises(UsageError, match=fix):
        extractor(arguments)


def test_json_rows_taken_whole_reach_a_workbook_with_their_types(work, serve):
    rows = [
        {"price": "$1,299.50", "day": "4 mars 2026", "note": "2026-03-04"},
        {"price": 7, "day": "2026-03-04T10:30:00+02:00", "note": "12"},
        {"price": True, "day": "03/04/2026"},
        {"day": "1850-01-02"},
    ]
    site = serve(lambda hit: Reply(json.dumps(rows)))
    types = {"type.price": "number", "type.day": "date", "type.notes": "date"}
    log = work.crawl("list_pages", url=site.url, items="@", **types)
    assert "date:DMY" in log
    assert "type.notes matched nothing on any page. No row has that key; did you mean 'note'" in log
    assert work.lines("items")[0] == {
        **rows[0],
        "url": site.url,
        "price": 1299.5,
        "day": "2026-03-04",
    }
    work.run("export", "x.xlsx")
    sheet = openpyxl.load_workbook(work.folder / "x.xlsx").active
    assert list(sheet.iter_rows(min_row=2, min_col=2, values_only=True)) == [
        (1299.5, datetime(2026, 3, 4), "2026-03-04"),
        (7, datetime(2026, 3, 4, 10, 30), "12"),
        (None, None, None),
        (None, "1850-01-02", None),
    ]
    assert sheet["C3"].number_format == 'yyyy-mm-dd hh:mm:ss "+02:00"'
