"""The generator itself: its truth can be reached, its mishaps strike, and its checks can fail."""

from contextlib import suppress

import pytest

from tests.sites import make_site
from tests.sites.endings import ENDINGS
from tests.sites.languages import LANGUAGES
from tests.sites.mishaps import MISHAPS
from tests.sites.paging import STYLES, Scroll
from tests.sites.reference import BASE, Crawler
from tests.sites.rows import ODDITIES
from tests.sites.served import crawl_and_judge, judge

SEEDS = range(500)
FINISHED = {"verdict": "Finished", "complete": True}
INCOMPLETE = {"verdict": "Incomplete: 5 of 9 rows", "complete": False}


def site_where(condition):
    return next(site for site in map(make_site, SEEDS) if len(site.truth) > 9 and condition(site))


def table_of(site):
    """The truth under other column names, with absolute links."""
    rows = [row | {"link": BASE + row["link"]} for row in site.truth]
    return [{f"my_{name}": value for name, value in row.items()} for row in rows]


def test_a_seed_gives_the_same_site_and_every_part_is_drawn():
    sites = [make_site(seed) for seed in SEEDS]
    again = make_site(7)
    assert (again.describe(), again.truth) == (sites[7].describe(), sites[7].truth)
    plans = [site.plan for site in sites]
    assert {plan.style for plan in plans} == set(STYLES)
    assert {plan.ending for plan in plans} == set(ENDINGS)
    assert {plan.oddity for plan in plans} == {None, *ODDITIES}
    assert {site.mishap for site in sites} == {None, *(mishap.name for mishap in MISHAPS)}
    assert len({plan.language.code for plan in plans}) == len(LANGUAGES)
    layouts = {layout.name for style in STYLES for layout in style.layouts}
    assert {plan.layout.name for plan in plans} == layouts


def test_without_its_mishap_every_site_gives_its_truth():
    for site in map(make_site, SEEDS[:200]):
        site.spell = None
        assert site.check(Crawler(site).table()) is None, site.describe()


def test_a_passing_mishap_strikes_and_is_overcome_by_asking_again():
    for site in map(make_site, SEEDS):
        # A scroll cannot be asked twice for one page.
        if site.mishap and site.must_be_complete and not isinstance(site.plan.style, Scroll):
            assert site.check(Crawler(site, looks=3).table()) is None, site.describe()
            assert site.spell.strikes, site.describe()


def test_a_lasting_mishap_costs_a_trusting_crawler_rows_or_values():
    for site in map(make_site, SEEDS):
        # The reference crawler drops a row that it has had, which is all that the first takes.
        if site.is_lasting and site.mishap != "a row is added":
            table = []
            with suppress(ValueError, TypeError, IndexError):  # It cannot read the answer.
                table = Crawler(site).table()
            assert site.check(table), site.describe()
            assert site.spell.strikes, site.describe()


def swap(item):
    return item | {"my_town": item["my_price"], "my_price": item["my_town"]}


@pytest.mark.parametrize(
    ("spoil", "fault"),
    [
        (lambda items: items[:-1], "rows are missing"),
        (lambda items: [*items, items[3]], "doubled"),
        (lambda items: [*items, {"my_name": "Back in a moment"}], "does not have"),
        (lambda items: [*items[:-1], swap(items[-1])], "the town of"),
        (lambda items: [item | {"my_price": None} for item in items], "not in any column"),
        (lambda items: [item | {"my_town": item["my_town"] or "6 kg"} for item in items], "town"),
    ],
)
def test_check_names_what_is_wrong(spoil, fault):
    site = site_where(lambda site: site.plan.oddity == "gaps")
    assert site.check(table_of(site)[::-1]) is None
    assert fault in site.check(spoil(table_of(site)))


def test_only_a_lasting_mishap_excuses_a_short_table_and_only_if_the_run_says_so():
    plain = site_where(lambda site: not site.mishap)
    assert judge(plain, table_of(plain), 0, FINISHED) is None
    assert judge(plain, table_of(plain), 4, INCOMPLETE).startswith("false alarm")
    assert judge(plain, table_of(plain)[1:], 4, INCOMPLETE).startswith("gave up")
    capped = site_where(lambda site: site.mishap == "a capped list")
    assert judge(capped, table_of(capped)[1:], 4, INCOMPLETE) is None
    assert judge(capped, table_of(capped)[1:], 0, FINISHED).startswith("silent")
    assert judge(capped, table_of(capped)[1:], 1, {}).startswith("bad end")
    with_failures = FINISHED | {"complete": False, "failed": 1}
    assert judge(capped, table_of(capped)[1:], 0, with_failures).startswith("silent")
    details = site_where(lambda site: site.is_lasting and site.spell.scope == "details")
    assert judge(details, table_of(details)[1:], 0, with_failures) is None
    assert judge(details, table_of(details)[1:] * 2, 0, with_failures).startswith("silent")


def test_a_site_is_served_to_the_command_line(work):
    site = site_where(lambda s: not s.mishap and not s.needs and s.plan.style.name == "next link")
    assert crawl_and_judge(site, work) is None
    assert len(work.lines("items")) == len(site.truth)
