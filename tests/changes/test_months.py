"""One job, run sixty times against a site that lives: the messages tell what happened, once."""

import random
import re
import shutil
from collections import Counter
from urllib.parse import parse_qsl, urlsplit

import pytest

from crawler.changes import notify
from crawler.ledger.folder import history_of, move_to_history
from tests.support import virtual
from tests.support.site import Reply

PAGE = 6
DESIGNS = (
    '<div class="item"><h2><a href="{link}">{name}</a></h2><span class="price">{price}</span>'
    '<span class="posted">{age}</span><a class="manual" href="{manual}">Manual</a></div>',
    '<article class="card"><p class="when">{age}</p><a class="doc" href="{manual}">PDF</a>'
    '<strong class="cost">{price}</strong><h3><a href="{link}">{name}</a></h3></article>',
    '<li class="hit"><a class="go" href="{link}">{name}</a><b class="amount">{price}</b>'
    '<i>In stock</i><em class="t">{age}</em><a class="f" href="{manual}">Get</a></li>',
)


class Market:
    """Newest first. Its links carry the page, a session and a campaign, and its dates age."""

    def __init__(self, dice, count=27):
        self.dice, self.made, self.prices = dice, 0, {}
        self.design = self.hours = 0
        self.down, self.between, self.files_sent = set(), {}, Counter()
        for _ in range(count):
            self.add()

    def add(self):
        self.made += 1
        self.prices = {self.made: 1000 + self.made, **self.prices}

    def __call__(self, method, url, headers, body, now):
        parts = urlsplit(url)
        if parts.path.endswith(".pdf"):
            if headers.get("If-None-Match") == '"1"':
                return Reply("", 304)
            self.files_sent[parts.path] += 1
            kind = {"Content-Type": "application/pdf", "ETag": '"1"'}
            return Reply(f"%PDF {parts.path}" * 2000, headers=kind)
        page = int(dict(parse_qsl(parts.query)).get("page", 1))
        if page in self.down:
            return Reply("", 500)
        self.between.pop(page, lambda: None)()
        rows, session = list(self.prices.items())[PAGE * (page - 1) :], self.dice.getrandbits(40)
        cards = "".join(
            DESIGNS[self.design].format(
                link=f"/ad/{id}?p={page}&s={session:x}&utm_content={self.dice.random()}",
                name=f"Article number {id}",
                price=f"${price}",
                age=f"{2 + id % 7 + self.hours} hours ago",
                manual=f"/manuals/{id % 9}.pdf",
            )
            for id, price in rows[:PAGE]
        )
        more = f'<a rel="next" href="/list?page={page + 1}">Next</a>' * (len(rows) > PAGE)
        return f"<html><title>Market</title><main><div id=all>{cards}</div>{more}</main></html>"


def disk_use(folder):
    files = {
        path.stat().st_ino: path.stat().st_size for path in folder.rglob("*") if path.is_file()
    }
    return sum(files.values())


def watch(folder, monkeypatch, seed, runs, **arguments):
    """Return the news that should have been told, what was, and the disk's use after each run."""
    dice, inbox, service = random.Random(seed), [], {"is_up": True}
    market = Market(dice)

    async def send(urls, sleep, **message):
        inbox.extend([message["body"]] * (len(urls) * service["is_up"]))
        return [service["is_up"]] * len(urls)

    def delete(id):
        truth.append(("Gone", id, f"${market.prices.pop(id)}"))

    monkeypatch.setattr(notify, "send", send)
    monkeypatch.setattr("crawler.changes.message.ROWS_NAMED", 100)
    command = {"url": f"{virtual.BASE}/list", "items": "auto", "next": "auto", "key": "link"}
    command |= {"NOTIFY": "json://127.0.0.1/", "KEEP_RUNS": 3, "THROTTLE_RATE": 0, **arguments}
    truth, sizes, was_whole = [], [], True
    for run in range(runs):
        is_calm = not 0 < run < runs - 2
        is_redesign = run in (runs // 3, 2 * runs // 3)
        market.design += is_redesign
        market.down = set() if is_calm or is_redesign else dice.choice([set()] * 6 + [{1}, {3}])
        service["is_up"] = is_calm or dice.random() > 0.25
        market.between = {}
        # What changes twice between two readings cannot be told twice.
        if was_whole and not is_calm:
            market.hours += 1
            edited, removed = dice.sample(sorted(market.prices), 2)
            market.prices[edited] += 100
            truth.append(("Changed", edited, f"${market.prices[edited]}"))
            if len(market.prices) >= 27:
                delete(removed)
            if dice.random() < 0.4 and not market.down:
                page = dice.randint(2, 4)
                id = list(market.prices)[dice.randrange(PAGE * (page - 1) - 1)]
                market.between[page] = lambda id=id: delete(id)
            market.add()
            truth.append(("New", market.made, f"${market.prices[market.made]}"))
        result = virtual.crawl(market, folder, **command)
        was_whole = not market.down
        assert result.exit_code == (0 if was_whole else 4), (run, result.summary["verdict"])
        assert ("new design" in result.summary["verdict"]) == is_redesign, run
        if was_whole:
            ids = {int(item["title"].split()[-1]) for item in result.items}
            assert ids >= market.prices.keys(), run
        sizes.append(disk_use(folder))
    return market, truth, inbox, sizes


def news_in(inbox):
    lines = re.findall(r"^(New|Changed|Gone): \S+/ad/(\d+)(.*)", "\n".join(inbox), re.MULTILINE)
    assert all(rest.count("→") == (kind == "Changed") for kind, _, rest in lines)
    return [(kind, int(id), re.findall(r"\$\d+", rest)[-1]) for kind, id, rest in lines]


@pytest.mark.parametrize(
    ("seed", "runs", "arguments"),
    [(0, 60, {}), (1, 15, {"download": "manual_link", "type__posted": "date"})],
)
def test_every_true_change_is_told_once(tmp_path, monkeypatch, seed, runs, arguments):
    market, truth, inbox, sizes = watch(tmp_path / "job", monkeypatch, seed, runs, **arguments)
    assert sorted(news_in(inbox)) == sorted(truth)
    assert sum("new design" in body for body in inbox) == 2
    assert any(body.startswith("Delayed") for body in inbox)
    assert max(sizes[runs // 2 :]) < 1.2 * max(sizes[: runs // 2])
    assert len(list((tmp_path / "job/history").iterdir())) == 3
    assert set(market.files_sent.values()) == ({1} if arguments else set())


def test_runs_of_one_second_stay_in_order_when_the_first_is_deleted(tmp_path):
    def move():
        (tmp_path / "items.jsonl").touch()
        return move_to_history(tmp_path, None, "2027-01-15T08:00:00Z")

    first, second = move(), move()
    shutil.rmtree(first)
    assert [move(), second] == history_of(tmp_path)
