"""Small helpers that every other package may use. Nothing here imports Scrapy."""
