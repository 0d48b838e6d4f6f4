"""`follow=auto`: a row's own page, and its labelled values."""

import pytest

from crawler.detection.choice import choose
from crawler.detection.details import labelled_values, own_page_link
from crawler.extraction.extractor import Extractor
from crawler.extraction.fields import Field
from crawler.extraction.selectors import Selector
from tests.detection.pages import SITE, each, html_page, json_page


def followed(page):
    choice, _ = choose(page)
    if not (follow := own_page_link(page, choice)):
        return None
    extractor = Extractor(Selector.parse("", choice["items"]), follow=Selector.parse("", follow))
    return extractor.listing(page, paging=False).rows[1].link


def with_link(link):
    rows = each(f"<tr><td>{{name}}<td>1{{n}}<td>{link}</tr>")
    return html_page(f"<table><tr><th>Name<th>Age<th></tr>{rows}</table>")


@pytest.mark.parametrize(
    ("link", "path"),
    [
        ('<a href="/trees/{n}">View</a>', "/trees/1"),
        ('<a href="/t/{n}/delete">Delete</a> <a href="/t/{n}">Details</a>', "/t/1"),
        ('<a href="/how-to-remove-a-tree-{n}">On the {name}</a>', "/how-to-remove-a-tree-1"),
        (
            '<a href="/post?id={n}&action=edit">{name}</a><div class="row-actions">'
            '<a href="/post?id={n}&action=trash">Trash</a> | <a href="/?p={n}">View</a></div>',
            "/?p=1",
        ),
    ],
)
def test_a_rows_own_link_is_followed(link, path):
    assert followed(with_link(link)) == SITE + path


@pytest.mark.parametrize(
    "link",
    [
        '<a href="/trees/{n}/delete">{name}</a>',
        '<a href="/shop?add-to-cart={n}">{name}</a>',
        '<a href="/index.php?do=removeItem&id={n}">{name}</a>',
        '<a href="/t?id={n}&_wpnonce=ab12">{name}</a>',
        '<a href="/t/{n}" data-method="delete">{name}</a>',
        '<a href="/t/{n}" onclick="return confirm(1)">{name}</a>',
        '<a href="/futa/{n}">Futa</a>',
        '<a href="/futa/{n}" class="btn">Futa {name}</a>',
        '<a href="/x/{n}"><img src="/bin.png"></a>',
        '<a href="http://other.example/{n}">{name}</a>',
        '<a href="/{n}.pdf">{name}</a>',
    ],
)
def test_no_link_is_followed_that_may_change_something_or_is_no_page(link):
    assert followed(with_link(link)) is None


def test_the_url_of_a_json_row_is_followed():
    rows = [{"id": n, "delete_url": f"/t/{n}/delete", "url": f"/t/{n}"} for n in range(3)]
    assert followed(json_page(rows)) == f"{SITE}/t/1"
    assert followed(json_page([row | {"url": None} for row in rows])) is None


def details(selectors, page):
    fields = tuple(Field.parse(name, selector) for name, selector in selectors.items())
    return {name: value or None for name, value in Extractor(details=fields).detail(page).items()}


@pytest.mark.parametrize(
    ("around", "pair"),
    [
        ("dl", "<dt>{0}</dt><dd>{1}</dd>"),
        ("table", "<tr><th>{0}</th><td>{1}</td></tr>"),
        ("table", "<tr><td>{0}</td><td>{1}</td></tr>"),
        ("div", "<p><b>{0}:</b> {1}</p>"),
        ("p", "<b>{0}:</b> {1}<br>"),
        ("ul", "<li>{0}: {1}</li>"),
        ("div", '<div><span class="label">{0}</span><span>{1}</span></div>'),
        ("form", '<label for="{0}">{0}</label><input id="{0}" name="{0}" value="{1}" readonly>'),
    ],
)
def test_values_go_by_their_labels(around, pair):
    def page(**values):
        pairs = "".join(pair.format(*one) for one in values.items())
        return html_page(f"<{around}>{pairs}</{around}><footer><p>Phone: 555</p></footer>")

    selectors = labelled_values(first := page(Height="6 m", Origin="Peru", Age="12"))
    assert selectors.pop("detail.heading") == "h1"
    assert details(selectors, first) == {"height": "6 m", "origin": "Peru", "age": "12"}
    later = page(Age="3", Origin="", Bed="B2")
    assert details(selectors, later) == {"height": None, "origin": None, "age": "3"}


def test_a_blank_form_holds_no_values():
    page = html_page("<form><label>Name: <input name=who></label></form>")
    assert list(labelled_values(page)) == ["detail.heading"]


def test_the_keys_of_json_are_its_labels():
    page = json_page({"id": 3, "maker": {"town": "Leeds"}})
    assert details(labelled_values(page), page) == {"id": 3, "maker_town": "Leeds"}
