"""Ordinary spiders, run on stock Scrapy and with the add-on."""
