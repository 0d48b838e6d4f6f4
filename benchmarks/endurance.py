"""Runs that take half an hour each: a million URLs, and a thousand kills."""

from concurrent.futures import ProcessPoolExecutor

from benchmarks.growth import million_urls
from benchmarks.harness import run_cases, scratch
from tests.support.kills import check_archive, killed_at_random


def fifty_kills(seed):
    with scratch() as work:
        lost = killed_at_random(work, seed, kills=50, pages=250, while_starting=0.3)
        check_archive(work)
    return max(lost)


def thousand_kills():
    """20 seeded crawls of 5,250 pages, each killed 50 times. The work that is done twice."""
    with ProcessPoolExecutor(2) as pool:
        worst = max(pool.map(fifty_kills, range(20)))
    print(f"  every item once, and a whole archive; at most {worst:.2f} s of work done twice")


if __name__ == "__main__":
    run_cases([million_urls, thousand_kills])
