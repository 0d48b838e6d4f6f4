"""What a site answers when asked for a page that has no rows."""

from dataclasses import replace

from tests.sites.markup import answer, card, framed


def empty(site, view):
    return site.write(view)


def notice(site, view, more=""):
    return site.write(replace(view, notice=f'<p class="notice">{view.words.nothing}</p>{more}'))


def suggestions(site, view):
    """Two cards that are not in the list, in a box of their own."""
    cards = "".join(f'<article class="product">{card(view, row)}</article>' for row in site.strays)
    box = f'<section class="suggestions"><h2>{view.words.suggestions}</h2>{cards}</section>'
    return notice(site, view, box)


def not_found(site, view):
    if view.layout.medium == "json":
        return answer('{"detail": "Invalid page."}', "application/json", 404)
    return answer(framed(site.plan, "404", f"<p>{view.words.nothing}</p>"), status=404)


def repeats(site, view):
    return site.write(
        site.view(view.request, (view.last_number - 1) * site.plan.size, view.reachable)
    )


def redirect(to):
    return answer("", status=302, headers={"Location": to})


def to_the_first(site, view):
    return redirect(site.plan.style.address(view, 1))


def to_the_last(site, view):
    return redirect(site.plan.style.address(view, view.last_number))


def nothing_found(site, view):
    """The first page of a search that has no rows."""
    is_silent = site.plan.ending == "empty" and not site.plan.is_empty
    show = suggestions if site.plan.ending == "suggestions" else empty if is_silent else notice
    return show(site, replace(view, start=0, rows=[], pinned=[], total=0, reachable=0))


ENDINGS = {
    "no link": empty,
    "disabled link": empty,
    "endless": empty,  # Every page links on, and only the total tells the end.
    "until empty": empty,  # Every page with rows gives a cursor.
    "empty": empty,
    "notice": notice,
    "suggestions": suggestions,
    "404": not_found,
    "repeats": repeats,
    "to the first": to_the_first,
    "to the last": to_the_last,
}
