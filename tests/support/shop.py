"""A shop with list pages and detail pages."""


def list_page(page, rows=3, next_url=None):
    cells = "".join(
        f'<li class="row"><a href="/item/{page}-{row}">{page}-{row}</a></li>' for row in range(rows)
    )
    link = f'<a rel="next" class="next" href="{next_url}">More</a>' if next_url else ""
    return f"<title>Shop</title><ul>{cells}</ul>{link}"


def detail_page(hit):
    return f"<h1>{hit.path.removeprefix('/item/')}</h1>"


def names(pages, rows=3):
    return sorted(f"{page}-{row}" for page in pages for row in range(rows))


ROWS = {"items": ".row", "field__name": "a"}
DETAILS = {**ROWS, "follow": "a", "detail__title": "h1"}
