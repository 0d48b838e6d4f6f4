"""When may the next request go? No Scrapy, no I/O, no clock: time is an argument."""
