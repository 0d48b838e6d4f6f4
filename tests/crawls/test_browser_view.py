import json

from tests.support.site import Reply

PAGE = """<meta charset=gbk><table>
<tr><td>茶<span hidden>0042</span><td>¥19<sup>99</sup>
<tr hidden><td>blank<td>0
</table></html><table><tr><td>壶<td>19<sup>99</sup></table>"""


def test_a_page_is_read_and_followed_as_in_a_browser(work, serve):
    def respond(hit):
        last = "<table><tr><td>last<td>5</table></html>"
        text = last if "page=2" in hit.target else PAGE + '<a href="?q=茶&page=2">more</a>'
        return Reply(
            body=text.encode("gbk", "xmlcharrefreplace"), headers={"Content-Type": "text/html"}
        )

    site = serve(respond)
    log = work.crawl(
        url=site.url,
        items="table > tbody > tr",
        next="a",
        field__name="td",
        field__price=json.dumps({"selector": "./td[2]", "number": True}),
        PARSE_PROCESSES=1,
    )
    rows = [(item["name"], item["price"]) for item in work.lines("items")]
    assert sorted(rows) == [("last", 5), ("壶", None), ("茶", 19.99)]
    assert site.hits[-1].target == "/?q=%B2%E8&page=2"
    assert "field.price: 1 cell could not be read" in log
    assert "Left out 1 row that a browser does not show" in log
