"""A date is right, or there is none."""

import subprocess
import sys
from datetime import date, datetime, timedelta

import pytest

from crawler.extraction.dates import OrderUnknown, parse_date

NOW = datetime.fromisoformat("2026-03-10T01:30:15.5+08:00")

SPELLINGS = {
    "2026-03-04": """2026-03-04 | 20260304 | 2026/3/4 | 2026.03.04. | March 4, 2026 | 4 Mar 26
        | Mar. 4th, 2026 | 04-MAR-2026 | 04MAR2026 | Wednesday, 4 March 2026 | 4th of March, 2026
        | Posted on March 4, 2026 | By Ann May, March 4, 2026 | Datum: 4. März 2026 | 4 mars 2026
        | Publié le 4 mars 2026 | 4 de marzo de 2026 | 4 de março de 2026 | 4 marzo 2026
        | 4 maart 2026 | 4 марта 2026 г. | 4 marca 2026 | 4 Mart 2026 | 2026. március 4.
        | 2026年3月4日 | 发布于2026年03月04日 | ２０２６年３月４日(水) | 2026년 3월 4일
        | 2026年3月4日水曜日 | 2026年3月4日 星期三
        | 2026. 3. 4. | ٤ مارس ٢٠٢٦ | 4 มีนาคม 2569 | ngày 4 tháng 3 năm 2026 | 4 मार्च 2026
        | Mittwoch, 4. März 2026 | mercredi 4 mars 2026 | 4. maaliskuuta 2026 | 4 Maret 2026""",
    "2026-03-25": "25/03/2026 | 3/25/2026 | 25.3.2026 | 25. 3. 2026 | Stand 25-03-2026",
    "2026-03-03": "03/03/2026 | 1 week ago | a week ago",
    "2026-03-01": "1er mars 2026 | March 1st 2026",
    "1999-12-31": "31 Dec 99 | 12/31/99",
    "2026-03-04T14:30:00": """2026-03-04 14:30 | 2026-03-04T14:30 | March 4, 2026 at 2:30 p.m.
        | 4 mars 2026 à 14h30 | 4. März 2026 um 14:30 Uhr | 2026年3月4日 下午2:30
        | 2026年3月4日 14時30分 | 2:30PM, 4 March 2026 | 4 March 2026 14.30
        | 4. März 2026, 14.30 Uhr | 4. März 2026 um 14.30 Uhr | 4 maart 2026 om 14.30 uur
        | 2026년 3월 4일 오후 2:30 | March 4, 2026 - 14:30""",
    "2026-03-04T00:00:00": "March 4, 2026 12 am | 2026-03-04 00:00:00",
    "2026-03-04T10:00:00+00:00": """2026-03-04T10:00:00.000Z | Wed, 04 Mar 2026 10:00:00 GMT
        | 1772618400 | 1772618400000 | Wed Mar 04 10:00:00 +0000 2026 | 2026-03-04 10:00:00 UTC""",
    "2026-03-04T10:00:00-05:00": """2026-03-04T10:00-05:00 | March 4, 2026 10am EST
        | 2026-03-04 10:00:00 -0500 | Wed Mar 04 2026 10:00:00 GMT-0500 (Eastern Standard Time)""",
    "2026-03-04T10:00:00+05:30": "4 March 2026 10:00 UTC+5:30",
    "2026-03-10": "today | heute | 今天 | aujourd’hui",
    "2026-03-09": "Yesterday | gestern | 昨天 | hier | ayer | вчера | 昨日 | 어제 | ieri | ontem",
    "2026-03-08": "vorgestern | 前天 | anteayer | avant-hier",
    "2026-03-07": """3 days ago | Posted 3 days ago | vor 3 Tagen | il y a 3 jours | 3天前
        | hace 3 días | 3 дня назад | 3d ago | three days ago | 3 giorni fa | 3日前""",
    "2026-03-12": "in 2 days | übermorgen",
    "2026-03-09T14:30:00": "昨天 14:30 | yesterday at 2:30 pm | Gestern, 14:30 | gestern 14.30 Uhr",
    "2026-03-09T23:30:15+08:00": "2 hours ago | 2h ago | 2小时前 | vor 2 Stunden | 120 minutes ago",
    "2026-03-10T01:30:15+08:00": "just now | 刚刚",
    None: """ | n/a | - | TBD | 12 | 2026 | $12.99 | 1.299,00 € | 12345678 | 555-123-4567 | sold out
        | 10:30 | Monday | May | March 2026 | 03/2026 | 2026-03 | Mar 4 | 3月4日 | March 4, 10:30
        | 4 March 10.30 | Q1 2026 | last month | last week | 2 years ago | 3 days | 5m | tonight
        | 30+ days ago | over 3 days ago | 3-4 days ago | 3-4 March 2026 | March 3-4, 2026
        | 4 March 2026 - 5 March 2026 | 2026-03-04 10:00-11:00 | 31 February 2026 | 2026-02-30
        | 13/13/2026 | 4 March 2026 10:00 IST | 4 March 2026 25:00
        | 4 Mar 55 | 平成28年3月14日 | 26년 3월 14일 | 1404/12/13 | कल | 4 listopada 2026
        | 99999 weeks ago 1 | 1.2.3 | 192.168.1.1 | more than 3 days ago | 1.5 days ago""",
}


@pytest.mark.parametrize("expected", SPELLINGS)
def test_spellings(expected):
    texts = [text.strip() for text in SPELLINGS[expected].split("|")]
    assert {text: parse_date(text, NOW) for text in texts} == dict.fromkeys(texts, expected)


@pytest.mark.parametrize("text", ["03/04/2026", "3.4.2026", "03-04-26", "Am 03.04.2026"])
def test_the_order_of_day_and_month_is_never_guessed(text):
    with pytest.raises(OrderUnknown):
        parse_date(text, NOW)
    assert parse_date(text, NOW, "DMY") == "2026-04-03"
    assert parse_date(text, NOW, "MDY") == "2026-03-04"


def test_a_stated_order_is_kept_to():
    assert parse_date("03/25/2026", NOW, "DMY") is None
    for text in ("2026-03-04", "2026/03/04", "March 4, 2026", "4 March 2026"):
        assert parse_date(text, NOW, "DMY") == parse_date(text, NOW, "MDY") == "2026-03-04"


def test_the_language_of_the_page_decides_between_languages():
    assert parse_date("4 listopada 2026", NOW, language="pl") == "2026-11-04"
    assert parse_date("4. listopada 2026.", NOW, language="hr") == "2026-10-04"
    assert parse_date("2026 m. kovo 4 d.", NOW, language="lt") == "2026-03-04"
    assert parse_date("4 mars 2026", NOW, language="xx") == "2026-03-04"


def test_every_day_of_a_leap_year_comes_back():
    for day in (date(2024, 1, 1) + timedelta(days) for days in range(366)):
        for spelling in ("%d/%m/%Y", "%d.%m.%y", "%a, %d %b %Y", "%B %d, %Y", "%Y年%m月%d日"):
            assert parse_date(day.strftime(spelling), NOW, "DMY") == day.isoformat()


def test_plain_dates_do_not_load_dateparser():
    script = (
        "import sys, datetime; from crawler.extraction.dates import parse_date\n"
        "for text in '2026-03-04', '25/03/2026', 'March 4, 2026', '3 days ago':\n"
        "    assert parse_date(text, datetime.datetime.now())\n"
        "assert 'dateparser' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
