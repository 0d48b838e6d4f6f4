"""Small sites and pages for crawls in virtual time."""

from urllib.parse import parse_qsl, urlsplit

from tests.support.virtual import BASE

TEMPLATE = BASE + "/list?page={page}"
SEARCHES = BASE + "/list?q={q}&page={page}"
OUTAGES = ["<html><body><h1>Back in a moment</h1></body></html>", "<p>Gleich wieder da</p>"]


def site(answer):
    """`answer(query, now)` has the query's parameters, with `page` as a number."""

    def respond(method, url, headers, body, now):
        query = dict(parse_qsl(urlsplit(url).query)) | dict(parse_qsl(body.decode()))
        return answer(query | {"page": int(query.get("page", 1)), "url": url}, now)

    return respond


def rows_page(numbers, below="", kind="row"):
    row = '<li class="{0}"><a href="/item/{1}">Item {1}</a> <b class="price">{1}.50</b></li>'
    rows = "".join(row.format(kind, number) for number in numbers)
    return f"<html><title>Shop</title><h1>All</h1><ul class=list>{rows}</ul>{below}</html>"


def page_of(total, page, size=10):
    return range((page - 1) * size, min(page * size, total))


def names(result):
    return sorted(item["name"] for item in result.items)


def all_names(count):
    return sorted(f"Item {number}" for number in range(count))


def is_incomplete(result):
    summary = result.summary
    return (result.exit_code, summary["complete"], summary["verdict"][:10]) == (
        4,
        False,
        "Incomplete",
    )


def records(numbers):
    return [{"name": f"Item {n}"} for n in numbers]


def table(rows, below=""):
    body = "".join("<tr>" + "".join(f"<td>{cell}" for cell in row) for row in rows)
    head = "<thead><tr><th>No<th>Name<th>Score<tbody>"
    return f"<html><table>{head}{body}</table>{below}</html>"


def next_link(query, last):
    return f'<a rel="next" href="?page={query["page"] + 1}">Next</a>' * (query["page"] < last)


def search_rows(query, count):
    first = 1000 * int(query["q"])
    return rows_page(first + number for number in page_of(count, query["page"], 5))
