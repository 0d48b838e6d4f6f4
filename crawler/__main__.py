"""`crawler …`: Scrapy's command line with this project's settings, from any folder."""

import os

from scrapy.cmdline import execute


def main() -> None:
    os.environ["SCRAPY_SETTINGS_MODULE"] = "crawler.settings"
    execute()


if __name__ == "__main__":
    main()
