"""The settings and middlewares that some arguments of `list_pages` need."""

from scrapy.settings import Settings

from crawler.middlewares.past_end import PastEndMiddleware
from crawler.middlewares.same_file import SameFileMiddleware
from crawler.middlewares.sessions import SessionsMiddleware
from crawler.spiders.accept import accept_json
from crawler.spiders.arguments import Arguments
from crawler.spiders.fingerprints import SearchFingerprinter


def add_components(arguments: Arguments, settings: Settings) -> None:
    for ours in [
        PastEndMiddleware,
        *[SameFileMiddleware] * bool(arguments.downloads),
        *[SessionsMiddleware] * arguments.has_sessions,
    ]:
        settings.setdefault_in_component_priority_dict("DOWNLOADER_MIDDLEWARES", ours, 60)
    accept_json(arguments.extractor, settings)
    is_auto = arguments.values.get("items") == "auto"
    if arguments.numbered.first is not None or arguments.has_many_lists or is_auto:
        # Pages wait in the spider for others, which must not keep those from being sent.
        settings.set("SCRAPER_SLOT_MAX_ACTIVE_SIZE", 1 << 40, "spider")
    if arguments.has_many_lists or arguments.carry or arguments.template.headers:
        settings.set("REQUEST_FINGERPRINTER_CLASS", SearchFingerprinter, "spider")
