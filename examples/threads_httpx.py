"""A thread pool on one httpx.Client, within the budget that the spiders use.

Usage: python examples/threads_httpx.py RATE URL...
"""

import sys
from concurrent.futures import ThreadPoolExecutor

import httpx

from crawler import Throttle

WORKERS = 4
TRIES = 5


def fetch(client, throttle, url):
    for _ in range(TRIES):
        with throttle.turn(url) as turn:  # After a refusal, this waits for the host.
            response = client.get(url)
            turn.report(response.status_code, response.headers)
        if not turn.refused:
            break
    return f"{response.status_code} {url}"


def main(rate, *urls):
    with (
        Throttle(rate, concurrency=WORKERS) as throttle,
        httpx.Client(headers={"User-Agent": "ThrottleExample/1.0"}) as client,
        ThreadPoolExecutor(WORKERS) as pool,
    ):
        for line in pool.map(lambda url: fetch(client, throttle, url), urls):
            print(line)


if __name__ == "__main__":
    main(*sys.argv[1:])
