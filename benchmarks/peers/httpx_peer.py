"""A thread pool on one httpx.Client. Usage: TEMPLATE PAGES CASE"""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
from parsel import Selector

template, pages, _ = sys.argv[1:]


def fetch(page):
    response = client.get(template.format(page=page))
    if response.is_success:
        return {"url": str(response.url), "title": Selector(response.text).css("title::text").get()}
    return None


with httpx.Client() as client, ThreadPoolExecutor(16) as pool, Path("items.jsonl").open("w") as out:
    for item in filter(None, pool.map(fetch, range(1, int(pages) + 1))):
        print(json.dumps(item), file=out)
