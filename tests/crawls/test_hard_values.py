"""A variable's value arrives as it was written, or is refused by name. The server is the judge."""

import csv
import json
from urllib.parse import parse_qs, unquote, urlsplit

import pytest

VALUES = [
    *("R&D", "C++ / C#", 'say "hi"', "茶", "two\nlines", "a=b;c", "50%", "%2F", "a\\b", "why?"),
    *("007", "true", "{page}", "{q}", "${HOME}", "it's", "🍵", "a/../b", "..", "a\tb", "<b>"),
]
PLACES = {
    "path": ({"url": "/find/{q}/all"}, lambda hit: unquote(hit.path.split("/")[2])),
    "query": ({"url": "/?q={q}&x=1"}, lambda hit: parse_qs(urlsplit(hit.target).query)["q"][0]),
    "json": ({"json": '{"q": "{q}"}'}, lambda hit: json.loads(hit.body)["q"]),
    "graphql": (
        {"json": r'{"query": "{ find(q: \"{q}\") { id } }"}'},
        lambda hit: json.loads(json.loads(hit.body)["query"][10:-10]),
    ),
    "form": ({"form__q": "{q}"}, lambda hit: parse_qs(hit.body.decode())["q"][0]),
    "header": ({"header__X-Q": "{q}"}, lambda hit: hit.headers["X-Q"]),
}
REFUSED = {"path": [".."], "header": ["茶", "two\nlines", "${HOME}", "🍵"]}


@pytest.mark.parametrize("place", PLACES)
def test_values_arrive_intact_or_are_refused_by_name(work, serve, place):
    (arguments, received), refused = PLACES[place], REFUSED.get(place, [])
    site = serve(lambda hit: json.dumps([{"heard": received(hit)}]))
    with (work.folder / "in.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("q", "n"), *((value, n) for n, value in enumerate(VALUES))])
    arguments = arguments | {"url": site.url + arguments.get("url", "/")}
    work.crawl(**arguments, inputs="in.csv", items="@")
    arrived = sorted((item["q"], item["heard"]) for item in work.lines("items"))
    assert arrived == sorted((value, value) for value in VALUES if value not in refused)
    errors = [line["error"] for line in work.lines("failed")]
    assert len(errors) == len(refused)
    assert all(f"{value!r} of {{q}}" in error for value, error in zip(refused, errors, strict=True))
