"""Crawling from Python: `crawl`, `read_table` and `Run`."""
