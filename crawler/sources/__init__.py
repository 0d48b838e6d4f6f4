"""Files in: page ranges, lists of URLs, sitemaps, robots.txt and recipes."""
