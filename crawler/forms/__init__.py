"""Fills a page's forms, and gives the request that a browser would send. Nothing here sends it."""

from crawler.extraction import ExtractionError


class FormError(ExtractionError):
    """The page lacks the form, the field or the option that was asked for."""
