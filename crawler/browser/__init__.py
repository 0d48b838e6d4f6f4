"""`render`: lists that JavaScript builds. Scrapy loads `middleware.py`; nothing imports it."""
