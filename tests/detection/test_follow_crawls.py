"""`follow=auto` opens no editor, and keeps the table. Whole crawls, in virtual time."""

import pytest

from tests.detection.pages import NAMES, each
from tests.listing.pages import site
from tests.support.virtual import BASE, crawl


@pytest.mark.parametrize("written", [(), (2, 5)])
@pytest.mark.parametrize(
    "editor", ["/w?title={}&action=edit&redlink=1", "/w/{}/edit", "/edit.php?name={}"]
)
def test_only_the_rows_that_have_a_page_are_followed(tmp_path, editor, written):
    def row(n, name):
        link = f"/wiki/{name}" if n in written else editor.format(name)
        return f'<li><a href="{link}">{name}</a> <span class="height">1{n} m</span></li>'

    def answer(query, now):
        if name := query["url"].partition("/wiki/")[2]:
            return f"<h1>On {name}</h1><dl><dt>Bed<dd>B{name}<dt>Year<dd>1</dl>"
        return f"<ul>{each(row, 8)}</ul>"

    result = crawl(site(answer), tmp_path, url=BASE, follow="auto")
    assert {item["title"]: item.get("bed") for item in result.items} == {
        name: f"B{name}" if n in written else None for n, name in enumerate(NAMES)
    }
    assert len({frozenset(item) for item in result.items}) == 1
    assert not [url for _, url, _ in result.requests if "edit" in url]
    assert "left links that may change something" in " ".join(result.summary["warnings"])
