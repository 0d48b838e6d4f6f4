"""A site's web pages: the frame around each, and the ways to write a row."""

from html import escape

from tests.sites.rows import shown_columns
from tests.support.site import Reply

HTML = "text/html; charset=utf-8"


def answer(text, media_type=HTML, status=200, headers=None):
    return Reply(text.encode(), status, {"Content-Type": media_type, **(headers or {})})


def bare_page(title, body):
    return f"<!doctype html><html><head><title>{title}</title></head><body>{body}</body></html>"


def framed(plan, title, main, head=""):
    words = plan.language
    menu = "".join(
        f'<li><a href="/about/{index}">{text}</a></li>' for index, text in enumerate(words.menu)
    )
    return (
        f'<!doctype html>\n<html lang="{words.code}" dir="{words.direction}">'
        f'<head><meta charset="utf-8"><title>{escape(title)}</title>{head}</head>\n'
        f'<body><header><a class="logo" href="/">Acme</a><nav><ul>{menu}</ul></nav></header>\n'
        f"{sidebar(words) if plan.has_sidebar else ''}"
        f"<main><h1>{escape(title)}</h1>\n{main}\n</main>\n"
        f"<footer><p>{words.boast}</p><p>© 2009–2026 Acme · 020 7946 0321</p></footer>"
        "</body></html>"
    )


def sidebar(words):
    """Counts of other lists, and a carousel and a form that page nothing."""
    towns = "".join(
        f'<li><a href="/about/town-{index}">{escape(town)}</a> ({412 + 87 * index})</li>'
        for index, town in enumerate(words.towns)
    )
    return (
        f'<aside class="sidebar"><h3>{words.label("town")}</h3><ul>{towns}</ul>'
        '<div class="carousel"><img src="/about/1.jpg" alt=""><span>1 / 4</span>'
        '<button class="carousel-next" data-slide="next">›</button></div>'
        '<form method="post" action="/about/newsletter"><input type="email" name="email">'
        "<button>OK</button></form></aside>\n"
    )


def detail_page(plan, row):
    words = plan.language
    facts = "".join(
        f'<dt>{words.label(column)}</dt><dd class="{column}">{escape(row[column])}</dd>'
        for column in ("sku", "maker")
    )
    return framed(plan, row.get("heading", row["name"]), f"<dl>{facts}</dl>")


def value(view, row, column):
    if column != "name":
        return escape(row.get(column) or "")
    has_badge = view.plan.oddity == "badges" and int(row["id"][1:]) % 4 == 0
    badge = f' <span class="badge">{view.words.badge}</span>' * has_badge
    return f'<a href="{row["link"]}">{escape(row["name"])}</a>{badge}'


def filled(view, row):
    """The row's values after its name."""
    return [(name, value(view, row, name)) for name in shown_columns(view)[1:] if row.get(name)]


def classed_cells(view, row):
    return "".join(f'<td class="{c}">{value(view, row, c)}</td>' for c in shown_columns(view))


def plain_cells(view, row):
    return "".join(f"<td>{value(view, row, column)}</td>" for column in shown_columns(view))


def card(view, row):
    lines = "".join(f'<p class="{column}">{text}</p>' for column, text in filled(view, row))
    return f'<h2 class="name">{value(view, row, "name")}</h2>{lines}'


def line(view, row):
    spans = "".join(f' <span class="{column}">{text}</span>' for column, text in filled(view, row))
    return value(view, row, "name") + spans


def labelled_card(view, row):
    pairs = "".join(
        f"<dt>{view.words.label(column)}</dt><dd>{text}</dd>" for column, text in filled(view, row)
    )
    return f"<h3>{value(view, row, 'name')}</h3><dl>{pairs}</dl>"


def bare_card(view, row):
    lines = "".join(f"<div>{text}</div>" for _, text in filled(view, row))
    return f"<h3>{value(view, row, 'name')}</h3>{lines}"
