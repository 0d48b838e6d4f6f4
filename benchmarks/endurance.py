"""Runs that take half an hour each: a million URLs, and a thousand kills."""

from benchmarks.growth import million_urls
from benchmarks.harness import run_cases, scratch
from tests.support.kills import check_archive, killed_at_random


def thousand_kills():
    """20 seeded crawls of 8,400 pages, each killed 50 times. The work that is done twice."""
    worst = 0
    for seed in range(20):
        with scratch() as work:
            lost = killed_at_random(work, seed, kills=50, pages=400, while_starting=0.3)
            check_archive(work)
        worst = max(worst, *lost)
        print(f"  {50 * (seed + 1)} kills", flush=True)
    print(f"  every item once, and a whole archive; at most {worst:.2f} s of work done twice")


if __name__ == "__main__":
    run_cases([million_urls, thousand_kills])
