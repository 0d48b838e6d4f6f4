"""Pages for tests that give no selector."""

from html import escape

MENU = '<nav><a href="/">Home</a> <a href="/about">About</a></nav>'


def tools(page, count=3):
    return [f"Tool {page}-{n}" for n in range(count)]


def table_page(names, after="", heads=("Name", "Price")):
    head = "".join(f"<th>{text}</th>" for text in heads)
    rows = "".join(
        f'<tr data-id="{n}"><td><a href="/tool/{n}?of={len(name)}">{escape(name)}</a>'
        f"<td>${n + 1}.50</tr>"
        for n, name in enumerate(names)
    )
    table = f'<table class="tools"><thead><tr>{head}</thead><tbody>{rows}</tbody></table>'
    return f"<title>Tools</title>{MENU}<main>{table}{after}</main>"


def paged(hit, last=3):
    page = hit.page or 1
    link = f'<p><a href="?page={page + 1}">Weiter »</a></p>' if page < last else ""
    return table_page(tools(page), link)
