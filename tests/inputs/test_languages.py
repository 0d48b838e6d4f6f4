"""Numbers and days by the page's language and the rest of the column, and `types=auto`."""

import pickle
from datetime import UTC, datetime, timedelta, timezone

import pytest

from crawler.extraction.page import Page
from crawler.extraction.survey import TypeSurvey
from tests.support.pages import URL, extractor


def typed(kind, cells, language="", before="", **page):
    text = f'<html lang="{language}">{before}' + "".join(f"<p>{cell}</p>" for cell in cells)
    reader = extractor(items="p", field__x="p", type__x=kind)
    return [row.values["x"] for row in reader.listing(Page(URL, text, False, **page), False).rows]


@pytest.mark.parametrize(
    ("language", "cells", "numbers"),
    [
        ("de", "12.500|85.000 km|1,250 kg|1.299 €", [12500, 85000, 1.25, 1299]),
        ("pt-BR", "R$ 1.299", [1299]),
        ("de", "$1,299", [None]),
        ("de-CH", "12.500|1’250", [12.5, 1250]),
        ("fr", "1,250 kg|1 250|12.500", [1.25, 1250, None]),
        ("en", "12.500|1,250 kg|1.299 €", [12.5, 1250, None]),
        ("es-MX", "1,250 kg", [1250]),
        ("es", "1,250 kg", [None]),
        ("", "12.500|1,250 kg|1,799 €|$1,299|1,234 reviews", [None, None, None, 1299, 1234]),
        ("xx-nonsense", "12.500", [None]),
        ("", "12.500|3,5|12.05.2024", [12500, 3.5, None]),
        ("en", "1.299 €|1.250.000 €", [1299, 1250000]),
        ("de", "1.250|0.125", [1.25, 0.125]),
        ("de", "1.250|0.5|0,5", [None, 0.5, 0.5]),
    ],
)
def test_a_number_by_language_and_column(language, cells, numbers):
    assert typed("number", cells.split("|"), language) == numbers


def test_the_language_of_a_header_and_of_values_for_programs():
    german = {"content-language": "de"}
    assert typed("number", ["12.500"], headers=german) == [12500]
    assert typed("number:.", ["12.500"], "de") == [12.5]
    for text, items, field, number in [
        ('[{"n": "12.500"}]', "@", "n", 12.5),
        ('[{"n": "12.500"}, {"n": "1,5"}]', "@", None, 12500),
        ("n;m\n12.500;x", "@", "n", None),
        ("<p title=12.500>", "p", "p::attr(title)", None),
    ]:
        reader = extractor(items=items, field__n=field, type__n="number")
        rows = reader.listing(Page(URL, text, False, headers=german), False).rows
        assert rows[0].values["n"] == number


@pytest.mark.parametrize("machine", [-11, 0, 13])
@pytest.mark.parametrize(
    ("language", "stamp", "day"),
    [
        ("en", "", "2026-03-04"),
        ("en-US", "", "2026-03-04"),
        ("de", "", "2026-03-05"),
        ("zh-CN", "", "2026-03-05"),
        ("en", '<time datetime="2026-03-01T08:00:00+09:00"></time>', "2026-03-05"),
        ("de", '<time datetime="2026-03-01T08:00:00-05:00"></time>', "2026-03-04"),
    ],
)
def test_today_is_the_sites_day(machine, language, stamp, day):
    moment = datetime(2026, 3, 4, 23, 30, tzinfo=UTC).astimezone(timezone(timedelta(hours=machine)))
    assert typed("date", ["today"], language, stamp, fetched_at=moment) == [day]


def test_text_is_read_only_once():
    assert typed("text", ["a &lt;b&gt; 007"]) == ["a <b> 007"]


@pytest.mark.parametrize(
    ("name", "language", "cells", "kind"),
    [
        ("x", "", ["1", "-20", "", None, 3], "number"),
        ("x", "", ["$1,299", "$5.50"], "number:."),
        ("x", "", ["12.500", "3,5"], "number:,"),
        ("x", "de", ["12.500 €", "850 €"], "number"),
        ("x", "", [["5%"], ["7%", "9%"]], "number"),
        ("x", "", ["12.500", "850"], None),
        ("x", "", ["1.5", "1,5"], None),
        ("x", "", ["$5", "€5"], None),
        ("x", "", ["6 kg", "500 g"], None),
        ("x", "", ["1", "2", "many"], None),
        ("x", "", ["1", True], None),
        ("x", "", [1, 2.5], None),
        ("x", "", ["", None], None),
        ("x", "", ["45", "00123"], None),
        ("x", "", ["+4930123456"], None),
        ("x", "", ["555-123-4567"], None),
        ("x", "", ["5551234567", "5559876543"], None),
        ("x", "", ["1", "12345678901234567"], None),
        ("x", "", ["1.2.10", "1.13.11"], None),
        ("x", "", ["10.0.0.1"], None),
        ("zipCode", "", ["90210", "10001"], None),
        ("Phone", "", ["612 345 678"], None),
        ("x", "", ["2026-03-04", "today", "4 March 2026", "3 days ago"], "date"),
        ("x", "", ["03/04/2026", "25/04/2026"], "date:DMY"),
        ("x", "de", ["03/04/2026", "04/25/2026"], "date:MDY"),
        ("x", "de", ["03.04.2026"], "date:DMY"),
        ("x", "en", ["03/04/2026"], None),
        ("x", "", ["25/04/2026", "04/25/2026"], None),
        ("x", "", ["2026-03-04", "soon"], None),
        ("x", "", ["Minutes of March 4, 2026"], None),
        ("x", "", ["20260304"], "number"),
        ("x", "", ["3.1", "3.10"], None),
        ("x", "", ["3.10", "3.9", "3.11"], None),
        ("x", "", ["3.1", "3.25", "4"], "number:."),
        ("x", "", ["3.10", "3.25", "4.00"], "number:."),
        ("x", "", ["$3.5", "$3.50"], "number:."),
    ],
    ids=str,
)
def test_a_column_has_a_type_only_if_every_value_plainly_has(name, language, cells, kind):
    survey = TypeSurvey()
    for cell in cells:
        survey.see({name: cell}, language)
    assert survey.types() == ({f"type.{name}": kind} if kind else {})


@pytest.mark.parametrize(("price", "kind"), [("0,50 €", None), ("0.50 €", "number")])
def test_another_column_may_belie_the_pages_language(price, kind):
    survey = TypeSurvey()
    survey.see({"people": "1.250", "price": price}, "en")
    assert survey.types().get("type.people") == kind


def test_a_survey_stays_small():
    survey = TypeSurvey()
    for n in range(1000):
        survey.see({"n": str(n), "word": "w" * n, "day": f"{1500 + n % 600}-03-04"})
    assert len(pickle.dumps(survey)) < 1000
