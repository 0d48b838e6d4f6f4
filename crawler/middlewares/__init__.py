"""Thin adapters between Scrapy and the pacing, the budget and the ledger."""
