"""aiohttp workers on a bounded queue, within the budget that the spiders use.

Usage: python examples/aiohttp_workers.py RATE URL...
"""

import asyncio
import sys

import aiohttp

from crawler import Throttle

WORKERS = 4
TRIES = 5


async def work(session, throttle, queue):
    while (url := await queue.get()) is not None:
        for _ in range(TRIES):
            # A redirect is another request, which would need a turn of its own.
            async with throttle.turn(url) as turn, session.get(url, allow_redirects=False) as page:
                await page.read()
                turn.report(page.status, page.headers)
            if not turn.refused:
                break
        print(page.status, url)


async def main(rate, *urls):
    queue = asyncio.Queue(2 * WORKERS)
    with Throttle(rate, concurrency=WORKERS) as throttle:
        async with (
            aiohttp.ClientSession(headers={"User-Agent": "ThrottleExample/1.0"}) as session,
            asyncio.TaskGroup() as tasks,
        ):
            for _ in range(WORKERS):
                tasks.create_task(work(session, throttle, queue))
            for url in [*urls, *[None] * WORKERS]:
                await queue.put(url)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
