"""`scrapy inspect` shows what `auto` would make of a page, and `scrapy probe` times one."""
