"""From selectors and a page to rows. No Scrapy here, so worker processes start quickly."""


class ExtractionError(ValueError):
    """A selector is bad, or the page lacks what it must have."""
