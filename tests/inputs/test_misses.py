import pytest

from crawler.extraction.page import Page
from crawler.extraction.selectors import Selector

LIST = '<ul id=results><li class="product sale"><b>Cup</b></li><li class=product>Pot</li></ul>'
API = '{"data": {"items": [{"id": 1}], "next": null}, "total": 1}'


@pytest.mark.parametrize(
    ("page", "selector", "hint"),
    [
        (LIST, ".prodcut", "no class 'prodcut', but it has 'product'"),
        (LIST, ".Product", "but it has 'product'"),
        (LIST, "//li[@class='products']", "but it has 'product'"),
        (LIST, "#result li", "no id 'result', but it has 'results'"),
        (LIST, "product", "write '.product'"),
        (LIST, "ul > li > a.title", "'ul > li' matches 2, but none with '> a.title'"),
        (LIST, "//ul/li/a", "'//ul/li' matches 2"),
        (LIST, "b::attr(href)", "'b' matches 1"),
        (LIST, "table", "Nothing on the page comes near it."),
        (LIST, "data[0]", "not JSON"),
        ('<iframe src="/inner"></iframe>', ".row", "a page of its own: '/inner'"),
        ('<div id=app></div><script src="app.js"></script>', ".row", "empty shell"),
        (LIST * 40 + '<script type="application/json">{}</script>', "table", "JSON in a <script>"),
        (API, "results", "The JSON has the keys 'data', 'total'."),
        (API, "data.item", "'data' has the keys 'items', 'next'. Did you mean 'items'?"),
        (API, "data.next", "'next' is there, but it is null."),
        (API, "data.items.id", "'data.items' is a list, whose first entry has the keys 'id'."),
        (API, "total.count", "'total' is 1."),
        (API, ".row", "is not JMESPath"),
        ("{}", "data", "The JSON is empty."),
    ],
    ids=lambda value: value[:20],
)
def test_a_miss_is_explained(page, selector, hint):
    document = Page("http://a.test/", page, False).parse()
    assert hint in document.explain_miss(Selector.parse("items", selector))
