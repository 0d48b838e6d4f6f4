"""Every use of Scrapy's private parts, each with the reason that no public one serves.

tests/test_compat.py lists them, and fails when an upgrade moves one.
"""
