"""From a page to the selectors of its list. No Scrapy, no I/O, and the same answer every time."""
