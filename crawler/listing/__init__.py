"""What to request, and when a list has ended. No Scrapy and no I/O."""
