"""Some APIs answer a browser's `Accept` with a web page about their data, not with the data."""

import re

from lxml.html.defs import tags
from scrapy.settings import BaseSettings

from crawler.extraction.extractor import Extractor

_JSON_FIRST = "application/json,*/*;q=0.8"
_JSON_TOO = "text/html,application/xhtml+xml,application/xml;q=0.9,application/json;q=0.8,*/*;q=0.8"


def accept_json(extractor: Extractor, settings: BaseSettings) -> None:
    """Name JSON if the selectors look like JMESPath. Put it first if they can be nothing else."""
    items = extractor.items
    if not (items and items.is_jmespath) or settings.getpriority("DEFAULT_REQUEST_HEADERS"):
        return
    if items.text == "auto" or re.split(r"\W", items.text)[0] in {*tags, "main"}:
        return
    is_sure = not (items.xpath or extractor.follow or extractor.lists)
    accept = {"Accept": _JSON_FIRST if is_sure else _JSON_TOO}
    headers = settings.getdict("DEFAULT_REQUEST_HEADERS")
    settings.set("DEFAULT_REQUEST_HEADERS", headers | accept, "spider")
