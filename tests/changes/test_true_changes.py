"""What is a change and what is not, by whole crawls in this process."""

import json

import pytest

from crawler.changes.ages import mean_the_same
from tests.support import virtual
from tests.support.site import as_json

HOUR, DAY = 3600, 86400
ROWS = {"items": "li", "field__id": "b", "field__v": "i", "key": "id"}


@pytest.fixture
def run(tmp_path):
    """Crawl a site, or one page. Return the changes."""

    def crawl(site, code=0, **arguments):
        respond = site if callable(site) else lambda *request: site
        command = {"url": f"{virtual.BASE}/list", "THROTTLE_RATE": 0, **arguments}
        crawl.result = virtual.crawl(respond, tmp_path / "job", **command)
        assert crawl.result.exit_code == code, crawl.result.summary["verdict"]
        lines = map(json.loads, (tmp_path / "job/changes.jsonl").read_text().splitlines())
        return sorted((line["change"], line["item"].get("id"), *line["was"]) for line in lines)

    return crawl


def page(*rows):
    return "<ul>" + "".join(f"<li><b>{id}</b><i>{value}</i><u>more</u>" for id, value in rows)


@pytest.mark.parametrize(
    ("old", "new", "passed", "is_same"),
    [
        ("2 hours ago", "3 hours ago", 1, True),
        ("2 hours ago", "7 hours ago", 5 * HOUR, True),
        ("2 hours ago", "7 hours ago", 1, False),
        ("3 hours ago", "2 hours ago", 1, False),
        ("3 days ago", "just now", HOUR, False),
        ("just now", "about an hour ago", HOUR, True),
        ("23 hours ago", "yesterday", 2 * HOUR, True),
        ("Today, 14:30", "Yesterday, 14:30", DAY, True),
        ("Today, 14:30", "Yesterday, 15:30", DAY, False),
        ("4 weeks ago", "1 month ago", 3 * DAY, True),
        ("by Ann 5m ago | 3 replies", "by Ann 1h ago | 3 replies", HOUR, True),
        ("by Ann 5m ago | 3 replies", "by Ann 1h ago | 4 replies", HOUR, False),
        ("1 hour, 5 minutes ago", "2 hours, 5 minutes ago", HOUR, True),
        ("ends in 5 hours", "ends in 2 hours", 3 * HOUR, True),
        ("Ships in 3 days", "Ships in 2 days", HOUR, False),
        ("Lieferung in 2 Wochen", "Lieferung in 1 Woche", DAY, False),
        ("arrives tomorrow", "arrives today", HOUR, False),
        ("closes in 3 days", "closes in 2 days", DAY - HOUR, True),
        ("ships today", "ships tomorrow", DAY, False),
        ("vor einer Stunde", "vor 4 Stunden", 3 * HOUR, True),
        ("il y a 2 jours", "il y a 3 jours", DAY, True),
        ("час назад", "5 часов назад", 4 * HOUR, True),
        ("发布于2小时前", "发布于1天前", DAY, True),
        ("2시간 전", "3시간 전", HOUR, True),
        ("6 days ago", "9 Jan 2027", DAY, True),
        ("6 days ago", "Jan 9", DAY, True),
        ("6 days ago", "15 Jan 2027", DAY, False),
        ("2 hours", "3 hours", HOUR, False),
        ("3 m in stock", "2 m in stock", 60, False),
    ],
)
def test_ages(old, new, passed, is_same):
    then = 1_800_000_000  # 15 January 2027.
    assert mean_the_same(old, (then, then), new, (then + passed, then + passed)) == is_same


@pytest.mark.parametrize("kind", [{}, {"type__v": "date"}])
def test_a_relative_date_changes_only_beyond_its_precision(run, kind):
    run(
        page((1, "2 hours ago"), (2, "2 weeks ago"), (3, "5 hours ago"), (4, "1 May 2026")),
        **ROWS,
        **kind,
    )
    later = page((1, "3 hours ago"), (2, "3 weeks ago"), (3, "1 minute ago"), (4, "2 May 2026"))
    assert run(later, **ROWS, **kind) == [("changed", "3", "v"), ("changed", "4", "v")]


@pytest.mark.parametrize(
    "link",
    [
        "/ad/{id}?utm_source={run}{id}",
        "/ad?id={id}&amp;visit={run}",
        "/ad?zz={run}&amp;id={id}",
        "/ad/{id};jsessionid={run}",
        "/(S({run}))/ad/{id}",
        "/ad/{id}/ref=sr_{run}_{id}",
        "/page/{run}/ad/{id}",
        "/?p={id}&amp;pos={run}{id}",
        "/index.php?page={id}&amp;gclid={run}",
    ],
)
def test_a_link_as_the_key(run, link):
    def site(number, ids):
        return page(*((id, f'<a href="{link.format(id=id, run=number)}">x</a>') for id in ids))

    command = ROWS | {"field__v": "a::attr(href)", "key": "v"}
    run(site(1, "12345"), **command)
    assert run(site(2, "12346"), **command) == [("gone", "5"), ("new", "6")]


def test_a_link_of_one_row_that_changes(run):
    def site(*versions):
        return page(*((n, f'<a href="/{n}.pdf?v={v}">x</a>') for n, v in enumerate(versions)))

    run(site(*"111111"), **ROWS | {"field__v": "a::attr(href)"})
    assert run(site(*"111211"), **ROWS | {"field__v": "a::attr(href)"}) == [("changed", "3", "v")]


def test_columns_that_are_added_removed_or_ignored(run):
    run(page((1, "a"), (2, "a")), **ROWS)
    assert run(page((1, "a"), (2, "b")), **ROWS, field__w="u") == [("changed", "2", "v")]
    assert run(page((1, "c"), (2, "c")), **ROWS, ignore="v") == []
    assert [item["v"] for item in run.result.items] == ["c", "c"]


def test_a_key_that_one_json_row_gains_is_a_change_and_one_that_all_gain_is_not(run):
    def api(*rows):
        return as_json(rows)

    run(api({"id": 1}, {"id": 2}), items="@", key="id")
    later = api({"id": 1, "all": 1}, {"id": 2, "all": 1, "sale": 5})
    assert run(later, items="@", key="id") == [("changed", 2, "sale")]


def test_rows_that_share_a_key_are_compared_each_with_its_own(run):
    run(page((1, "a"), (1, "b"), (1, "c")), **ROWS)
    assert run(page((1, "c"), (1, "b"), (1, "a")), **ROWS) == []
    assert run(page((1, "x"), (1, "a"), (1, "c")), **ROWS) == [("changed", "1", "v")]
    assert run("<p>Sorry", **ROWS, code=4) == []
    assert run(page((1, "a"), (1, "x")), **ROWS) == [("gone", "1")]


@pytest.mark.parametrize(
    "paging",
    [{"pages": "1-"}, {"pages": "1-4"}, {"pages": "1-", "follow": "a", "detail__d": "h1"}],
)
@pytest.mark.parametrize("event", ["deletion", "many deletions", "jump to the top"])
def test_a_row_that_slides_past_us_is_neither_gone_nor_new(run, paging, event):
    ids, events = [f"ad-{letter}" for letter in "abcdefghijklmnopqrs"], {}

    def site(method, url, *_):
        if "/ad-" in url:
            return "<h1>Details</h1>"
        events.pop(number := int(url.rpartition("=")[2]), list)()
        return page(*((id, f"<a href=/{id}>x</a>") for id in ids[5 * number - 5 : 5 * number]))

    command = {"url": virtual.BASE + "/list?page={page}", **ROWS, **paging}
    command |= {"CONCURRENT_REQUESTS": 1}
    run(site, **command)
    before = set(ids)
    events[3] = {
        "deletion": lambda: ids.pop(1),
        "many deletions": lambda: [ids.pop(1) for _ in range(3)],
        "jump to the top": lambda: ids.insert(0, ids.pop(17)),
    }[event]
    told = run(site, **command)
    assert {item["id"] for item in run.result.items} >= {*ids}
    told += run(site, **command) + run(site, **command)
    assert sorted(told) == sorted(("gone", id) for id in before - {*ids})


def shop(row, prices=range(10, 18)):
    cards = (row.format(id=f"Lamp number {n}", price=f"${p}") for n, p in enumerate(prices))
    return f"<html><title>Shop</title><main>{''.join(cards)}</main></html>"


OLD = '<div class="item"><h2 class="id">{id}</h2><span class="price">{price}</span></div>'
NEW = '<article class="card"><b class="cost">{price}</b><h3 class="name">{id}</h3></article>'


@pytest.mark.parametrize("row", [NEW, OLD.replace('"price"', '"cost"')])
def test_auto_follows_a_redesign(run, row):
    run(shop(OLD), items="auto", key="title")
    columns = list(run.result.items[0])
    assert run(shop(row, [9, *range(11, 18)]), items="auto", key="title") == [
        ("changed", None, "price")
    ]
    assert list(run.result.items[0]) == columns
    assert "new design" in run.result.summary["verdict"]


@pytest.mark.parametrize(
    "site", [shop(NEW, range(50, 58)), shop(NEW).replace("Lamp", "Chair").replace("$", "€")]
)
def test_a_doubtful_redesign_fails_and_the_rows_stay_known(run, site):
    run(shop(OLD), items="auto", key="title")
    assert run(site, items="auto", key="title", code=4) == []
    assert run(shop(NEW), items="auto", key="title") == []


def test_own_selectors_are_mended_in_the_advice(run):
    own = {"items": ".item", "field__id": ".id", "field__price": ".price", "key": "id"}
    run(shop(OLD), **own)
    assert run(shop(NEW), **own, code=4) == []
    words = run.result.summary["next_command"].replace("'", "").split(" -")
    mended = dict(word[2:].split("=", 1) for word in words if word.startswith("a "))
    assert mended.keys() == {"items", "field.id", "field.price"}
    assert run(shop(NEW), key="id", **mended) == []
    assert len(run.result.items) == 8


def test_a_table_whose_columns_change_places_and_an_api_that_renames_its_keys(run):
    towns = [(f"Town {'abcdef'[n]}", 100 + n, 900 - n) for n in range(6)]

    def table(*order):
        rows = "".join("<tr>" + "".join(f"<td>{row[n]}</td>" for n in order) for row in towns)
        return f"<html><table>{rows}</table></html>"

    def api(under, *names):
        return as_json({under: [dict(zip(names, row, strict=True)) for row in towns]})

    for path, old, new in (
        ("/table", table(0, 1, 2), table(0, 2, 1)),
        ("/api", api("rows", "title", "low", "high"), api("data", "name", "min", "max")),
    ):
        command = {"url": virtual.BASE + path, "items": "auto", "key": "url"}
        run(old, **command)
        items = run.result.items
        command["key"] = list(items[0])[1]
        assert run(new, **command) == []
        assert run.result.items == items


def test_follow_auto_goes_on_after_a_redesign(run):
    def site(row):
        def respond(method, url, *_):
            details = f"<h1>Lamp</h1><dl><dt>Colour<dd>red<dt>Code<dd>{url[-1]}<dt>Size<dd>4</dl>"
            return details if "/lamp/" in url else shop(row).replace("/lamp/Lamp number ", "/lamp/")

        return respond

    linked = '<a href="/lamp/{id}">{id}</a>'
    command = {"items": "auto", "follow": "auto", "key": "detail_url"}
    run(site(OLD.replace("{id}", linked)), **command)
    items = sorted(run.result.items, key=str)
    assert run(site(NEW.replace("{id}", linked)), **command) == []
    assert sorted(run.result.items, key=str) == items


def test_stop_known_knows_links_of_another_session(run):
    def site(session, ids):
        def respond(method, url, *_):
            shown = ids[3 * int(url[-1]) - 3 :][:3]
            return page(*((id, f'<a href="/ad/{id}?k={session}">x</a>') for id in shown))

        return respond

    command = ROWS | {"url": virtual.BASE + "/?page={page}", "pages": "1-", "stop": "known"}
    command |= {"field__v": "a::attr(href)", "key": "v"}
    run(site(1, "abcdefghijk"), **command)
    assert run(site(2, "xabcdefghijk"), **command) == [("new", "x")]
    assert run(site(3, "yxabcdefghijk"), **command) == [("new", "y")]
    assert len(run.result.requests) == 2


def test_a_sparse_column_that_empties_is_no_redesign(run):
    own = {"items": ".item", "field__id": ".id", "field__price": ".price", "field__sale": "em"}
    run(shop(OLD, range(3)).replace("$1</span>", "$1</span><em>Sale</em>"), **own, key="id")
    assert run(shop(OLD, [5, 1, 2]), **own, key="id") == [
        ("changed", "Lamp number 0", "price"),
        ("changed", "Lamp number 1", "sale"),
    ]
    assert "design" not in str(run.result.summary["warnings"])
