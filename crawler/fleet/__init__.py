"""Scheduled runs on scrapyd nodes."""
