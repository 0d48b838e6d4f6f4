"""The two spiders: `list_pages` and `retry`."""
