"""Signs that a list's rows may be wrong, although each of its pages looks fine."""

from scrapy.http import Response

from crawler.extraction.extractor import Listing
from crawler.spiders.arguments import Arguments
from crawler.spiders.place import Place

MOST_REMEMBERED = 1000


class Cautions:
    def __init__(self, arguments: Arguments) -> None:
        template = arguments.template
        is_post = bool(template.form) or template.json is not None
        self._posts_searches = (
            is_post and arguments.has_searches and "lists" not in arguments.values
        )
        self._searches: dict[str, str] = {}  # For each URL, the search that came to it first.
        self._warnings: dict[str, str] = {}

    def note(self, response: Response, place: Place, listing: Listing) -> None:
        if not listing.rows:
            return
        if listing.look.is_json and listing.look.signs:
            self._warnings.setdefault(
                "errors", f"{response.url} states errors beside its rows, so some may lack values."
            )
        if self._is_another_searchs(response, place):
            self._warnings.setdefault(
                "session",
                f"Several searches led to {response.url}. If the site keeps the search in a "
                "session, their rows are mixed up: make one run for each search.",
            )

    def warnings(self) -> list[str]:
        return list(self._warnings.values())

    def _is_another_searchs(self, response: Response, place: Place) -> bool:
        asked = response.request
        if not (self._posts_searches and asked and asked.method == "GET"):
            return False
        if len(self._searches) < MOST_REMEMBERED:
            self._searches.setdefault(response.url, place.name)
        return "Cookie" in asked.headers and self._searches.get(response.url) not in (
            None,
            place.name,
        )
