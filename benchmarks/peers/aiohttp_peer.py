"""Sixteen workers on one aiohttp session. Usage: TEMPLATE PAGES CASE"""

import asyncio
import json
import sys
from pathlib import Path

import aiohttp
from parsel import Selector

template, pages, _ = sys.argv[1:]


async def work(session, numbers, out):
    for page in numbers:
        async with session.get(template.format(page=page)) as response:
            if response.ok:
                title = Selector(await response.text()).css("title::text").get()
                print(json.dumps({"url": str(response.url), "title": title}), file=out)


async def main():
    numbers = iter(range(1, int(pages) + 1))
    with Path("items.jsonl").open("w") as out:
        async with aiohttp.ClientSession() as session:
            await asyncio.gather(*(work(session, numbers, out) for _ in range(16)))


asyncio.run(main())
