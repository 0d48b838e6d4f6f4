"""A user's script that runs many crawls. Each line of its input is a group to run at once."""

import asyncio
import gc
import json
import logging
import os
import sys

from scrapy.crawler import AsyncCrawlerRunner
from scrapy.utils.reactor import install_reactor


async def run(folder, settings, crawls):
    os.chdir(folder)
    log = logging.FileHandler("log", "w")
    logging.root.addHandler(log)
    try:
        runner = AsyncCrawlerRunner(settings)
        crawlers = {runner.create_crawler(name): arguments for name, arguments in crawls}
        tasks = [runner.crawl(crawler, **arguments) for crawler, arguments in crawlers.items()]
        await asyncio.wait_for(asyncio.gather(*tasks), 60)
        return {"stats": [crawler.stats.get_stats() for crawler in crawlers]}
    except Exception as error:
        logging.exception("The crawl raised.")
        return {"error": repr(error)}
    finally:
        logging.root.removeHandler(log)
        log.close()


async def serve(reactor):
    try:
        while line := await asyncio.to_thread(sys.stdin.readline):
            print(json.dumps(await run(**json.loads(line)), default=str), flush=True)
    finally:
        reactor.stop()


if __name__ == "__main__":
    gc.set_threshold(10_000)  # As in `crawler crawl`.
    install_reactor("twisted.internet.asyncioreactor.AsyncioSelectorReactor")
    from twisted.internet import reactor

    logging.root.setLevel(logging.INFO)
    task = asyncio.get_event_loop().create_task(serve(reactor))
    reactor.run()
