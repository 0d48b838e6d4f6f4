"""Settles a page's encoding before anything reads its text."""

from scrapy.http import Response, TextResponse
from w3lib.encoding import html_to_unicode

from crawler.common.encoding import guess_encoding

_BINARY_TYPES = ("application/pdf", "image/", "audio/", "video/")
_BINARY_STARTS = (b"%PDF-", b"\x1f\x8b")


def with_encoding(response: Response, encoding: str | None) -> Response:
    """Return the response in the given encoding, or else its own. A binary one has no text."""
    if not isinstance(response, TextResponse):
        return response
    body = response.body
    content_type = (response.headers.get("Content-Type") or b"").decode("latin-1").lower()
    if content_type.startswith(_BINARY_TYPES) or body.startswith(_BINARY_STARTS):
        return Response(response.url, response.status, response.headers, body, response.flags)
    if not encoding:
        # The detectors of Scrapy and w3lib often misread a page that has only a few words.
        encoding, _ = html_to_unicode(content_type, body, auto_detect_fun=guess_encoding)
    return response if response.encoding == encoding else response.replace(encoding=encoding)
