"""Reads how a list goes on: its pager, and what the site says of its length."""
