"""`scrapy extract`: a run made again from its kept pages, with no request."""
