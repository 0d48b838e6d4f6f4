"""Settles a page's encoding before anything reads its text."""

from scrapy.http import Response, TextResponse
from w3lib.encoding import html_body_declared_encoding, http_content_type_encoding, read_bom

from crawler.common.text import guess_encoding

_BINARY = ("application/pdf", "image/", "audio/", "video/")


def with_encoding(response: Response, encoding: str | None) -> Response:
    if not isinstance(response, TextResponse):
        return response
    body = response.body
    kind = (response.headers.get("Content-Type") or b"").decode("latin-1").lower()
    if kind.startswith(_BINARY) or body.startswith((b"%PDF-", b"\x1f\x8b")):
        return Response(response.url, response.status, response.headers, body, response.flags)
    if encoding:
        return response.replace(encoding=encoding)
    if http_content_type_encoding(kind) or read_bom(body)[0] or html_body_declared_encoding(body):
        return response
    try:
        body.decode()
    except UnicodeDecodeError:
        # Scrapy's own guess often mistakes one East Asian encoding for another.
        telling = b" ".join(part for part in body[:500_000].split(b"<") if not part.isascii())
        return response.replace(encoding=guess_encoding(telling or body))
    return response
