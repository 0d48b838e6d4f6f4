"""What the Scrapy components share: settings, signals, queues and the verdict on an answer."""
