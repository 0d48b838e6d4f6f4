"""The two spiders, and the arguments of `list_pages`."""
