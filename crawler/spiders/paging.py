"""Whether a list has ended. An error, a login page or a challenge is never taken for its end."""

import re
from collections.abc import Callable
from email.message import Message
from urllib.parse import urljoin, urlsplit

from scrapy.http import Response
from w3lib.url import add_or_replace_parameter

from crawler.core.failures import PageError, Skip
from crawler.core.meta import first_url
from crawler.extraction.extractor import Listing

NO_ROWS = "The page has no rows: the selectors match nothing on it."

_LINK = re.compile(r'<([^<>]*)>((?:"(?:\\.|[^"\\])*"|[^,<])*)')  # A target and its parameters.
_LOGIN_PATH = re.compile(r"log-?in|sign-?in|sso\b|auth\b|captcha|challenge", re.IGNORECASE)


def check_page(
    response: Response,
    listing: Listing,
    *,
    expects_rows: bool,
    usual_signs: list[str] | None,
    number: int | None,
    first_with: Callable[[str], bool],
) -> None:
    """Raise Skip if the page lies past the end, and PageError if it is not a page of the list.

    `usual_signs` are those of the list's latest good page (many a site has a login box on every
    page), or None if there has been none.
    """
    has_rows = bool(listing.rows)
    if not has_rows:
        _refuse_login_or_challenge(response, listing, usual_signs)
    if expects_rows and not has_rows:
        if listing.list_is_absent or usual_signs is None:
            raise PageError(NO_ROWS)
        if _went_elsewhere(response, number):
            raise PageError(f"The page redirects to {response.url}, which has no rows.")
        if number is None and listing.next:
            if listing.is_json:
                return  # An API may filter a whole page away.
            raise PageError("The page has none of the expected rows, yet links to a next one.")
        raise Skip("past_end")
    if not first_with(listing.digest):
        raise Skip("past_end")


def next_url(response: Response, listing: Listing, *, auto: bool, cursor: str | None) -> str | None:
    """Return the URL of the next page, if this page names one."""
    if auto and (url := next_in_link_header(response)):
        return url
    if listing.next is None or not listing.is_json:
        return listing.next
    if cursor:
        return add_or_replace_parameter(response.url, cursor, listing.next)
    if (
        not listing.next.startswith(("http://", "https://", "/", "?", "./"))
        and "?" not in listing.next
    ):
        raise PageError(
            f"The next value {listing.next!r} is not a link. If it is a cursor, name its query "
            "parameter with -a cursor=NAME."
        )
    return urljoin(response.url, listing.next)


def next_in_link_header(response: Response) -> str | None:
    """Return the target of `Link: <…>; rel=next`, unless an `anchor` makes it another page's."""
    for header in response.headers.getlist("Link"):
        for target, parameters in _LINK.findall(header.decode("latin-1")):
            link = Message()  # Its parameters are written as those of a MIME type are.
            link["Content-Type"] = parameters
            relations = str(link.get_param("rel", "")).lower().split()
            context = urljoin(response.url, str(link.get_param("anchor", "")))
            if "next" in relations and context == response.url:
                return urljoin(response.url, str(target))
    return None


def _refuse_login_or_challenge(
    response: Response, listing: Listing, usual_signs: list[str] | None
) -> None:
    signs = [sign for sign in listing.warning_signs if sign not in (usual_signs or ())]
    if usual_signs is not None and signs:
        reason = "blocked" if "a challenge" in signs else "parse_error"
        raise PageError(f"The page looks like {signs[0]}, not like the list.", reason)
    if _went_elsewhere(response, None) and _LOGIN_PATH.search(urlsplit(response.url).path):
        raise PageError(f"The page redirects to {response.url}, which looks like a login page.")


def _went_elsewhere(response: Response, number: int | None) -> bool:
    """Say whether a redirect led to another path, and one without the page's number."""
    asked = urlsplit(first_url(response))
    got = urlsplit(response.url)
    if asked.path.rstrip("/") == got.path.rstrip("/"):
        return False
    return number is None or not re.search(rf"(?<!\d)0*{number}(?!\d)", f"{got.path}?{got.query}")
