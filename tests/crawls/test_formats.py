"""Lists in other formats than HTML, page by page, with no selector."""

import json
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.support.site import Reply

PAGES = {1: range(6), 2: range(6, 12), 3: range(12, 14)}


def atom(numbers, following):
    entries = "".join(f"<entry><title>Tea {n}</title><id>{n}</id></entry>" for n in numbers)
    link = f'<link rel="next" href="{following}"/>' if following else ""
    return "application/atom+xml", f'<feed xmlns="urn:a"><updated/>{link}{entries}</feed>'


def table(numbers, following):
    return "text/csv", "title,price\n" + "".join(f"Tea {n},{n}.50\n" for n in numbers)


def cards(numbers, following):
    html = "".join(f'<li class="tea"><h3>Tea {n}</h3><b>${n}.50</b></li>' for n in numbers)
    return "application/json", json.dumps({"html": html, "next": following})


@pytest.mark.parametrize(
    ("write", "paging"),
    [(atom, "next"), (atom, "pages"), (table, "pages"), (cards, "next"), (cards, "pages")],
)
def test_every_row_is_read_and_read_again_from_the_kept_pages(work, serve, write, paging):
    def respond(hit):
        page = int(parse_qs(urlsplit(hit.target).query)["page"][0])
        following = f"/?page={page + 1}" if page < 3 else None
        kind, text = write(PAGES.get(page, ()), following)
        return Reply(text, headers={"Content-Type": kind})

    url = serve(respond).url
    if paging == "next":
        work.crawl(url=f"{url}/?page=1", items="auto", next="auto")
    else:
        work.crawl(url=url + "/?page={page}", items="auto", pages="1-")
    rows = work.lines("items")
    assert sorted(row["title"] for row in rows) == sorted(f"Tea {n}" for n in range(14))
    work.extract()
    assert sorted(map(str, work.lines("items"))) == sorted(map(str, rows))
