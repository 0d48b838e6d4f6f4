"""Files in: page ranges, lists of URLs, sitemaps, robots.txt and recipes."""

from crawler.common.textfile import SourceError

__all__ = ["SourceError"]
