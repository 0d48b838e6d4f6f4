import hashlib

from scrapy import Request
from scrapy.utils.request import RequestFingerprinter

from crawler.core import meta


class SearchFingerprinter(RequestFingerprinter):
    """Two searches may ask for the same page, and each must get its rows."""

    def fingerprint(self, request: Request) -> bytes:
        fingerprint = super().fingerprint(request)
        own = [request.meta.get(meta.SEARCH), request.meta.get(meta.HEADERS)]
        return hashlib.sha1(fingerprint + ascii(own).encode()).digest() if any(own) else fingerprint
