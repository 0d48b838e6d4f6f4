"""`items=auto` on lists that others' software writes: Django's admin and nginx's index."""

import os
from datetime import UTC, datetime
from urllib.parse import quote
from urllib.request import Request, urlopen

import pytest

from crawler.detection.choice import choose
from crawler.detection.details import labelled_values, own_page_link
from crawler.extraction.page import Page
from tests.detection.test_details import details
from tests.django_sites import django_site
from tests.support.processes import nginx

SESSION = "k2j4h5g6f7d8s9a0"
COOKIE = f"sessionid={SESSION}"


@pytest.fixture(scope="module")
def trees(tmp_path_factory):
    with django_site("trees", tmp_path_factory.mktemp("admin"), SESSION) as url:
        yield f"{url}/admin/auth/tree/"


def test_djangos_admin_list(work, trees):
    work.crawl(url=trees, items="auto", next="auto", header__Cookie=COOKIE)
    names = ("name", "planted", "evergreen", "height")
    found = {
        item["link"].partition("?")[0]: [item[name] for name in names]
        for item in work.lines("items")
    }
    assert found == {
        f"{trees}{n}/change/": [
            f"Tree {n}",
            f"May {n}, 2020",
            str(n > 12),
            str(n if n % 4 else "-"),
        ]
        for n in range(1, 22)
    }


def test_djangos_page_of_one_record(trees):
    def fetch(url):
        with urlopen(Request(url, headers={"Cookie": COOKIE}), timeout=60) as answer:
            return Page(url, answer.read().decode(), False)

    listed = fetch(trees)
    assert own_page_link(listed, choose(listed)[0]) == 'td:column("Name") a::attr(href)'
    assert details(labelled_values(fetch(f"{trees}4/change/")), fetch(f"{trees}13/change/")) == {
        "heading": "Change tree",
        "name": "Tree 13",
        "evergreen": True,
        "height": "13",
        "note": "On tree 13",
        "planted": "May 13, 2020",
    }


@pytest.mark.usefixtures("needs_nginx")
@pytest.mark.parametrize("names", [["a.txt"], ["a b.csv", "logs/", "long" * 15 + ".txt", "z.gz"]])
def test_nginxs_index_of_files(work, tmp_path, names):
    (folder := tmp_path / "site" / "files").mkdir(parents=True)
    changed = datetime(2024, 5, 6, 7, 8, tzinfo=UTC).timestamp()
    for name in names:
        (folder / name).mkdir() if name.endswith("/") else (folder / name).write_text(name)
        os.utime(folder / name, (changed, changed))
    with nginx(folder.parent, "autoindex on;") as site:
        work.crawl(url=f"{site}/files/", items="auto")
    found = [
        [item[key] for key in ("name", "link", "date", "size")] for item in work.lines("items")
    ]
    sizes = {name: "-" if name.endswith("/") else str(len(name)) for name in names}
    assert sorted(found) == [
        [name, f"{site}/files/{quote(name)}", "06-May-2024 07:08", sizes[name]] for name in names
    ]
