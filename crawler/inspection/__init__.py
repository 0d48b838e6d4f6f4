"""`scrapy inspect`: what `items=auto` and `next=auto` would make of a page."""
