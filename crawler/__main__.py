"""`crawler …`: Scrapy's command line with this project's settings, from any folder."""

import gc
import os


def main() -> None:
    gc.set_threshold(50_000)  # Imports make little garbage, and a fifth of their time is scans.
    from scrapy.cmdline import execute

    os.environ["SCRAPY_SETTINGS_MODULE"] = "crawler.settings"
    execute()


if __name__ == "__main__":
    main()
