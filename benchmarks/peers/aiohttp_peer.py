"""Sixteen workers on one aiohttp session, with the fastest parser. Usage: TEMPLATE PAGES CASE"""

import asyncio
import json
import sys
from pathlib import Path

import aiohttp
from job import items_by_selectolax

template, pages, _ = sys.argv[1:]


async def work(session, numbers, out):
    for page in numbers:
        async with session.get(template.format(page=page)) as response:
            if response.ok:
                for item in items_by_selectolax(str(response.url), await response.text()):
                    print(json.dumps(item), file=out)


async def main():
    numbers = iter(range(1, int(pages) + 1))
    with Path("items.jsonl").open("w") as out:
        async with aiohttp.ClientSession() as session:
            await asyncio.gather(*(work(session, numbers, out) for _ in range(16)))


asyncio.run(main())
