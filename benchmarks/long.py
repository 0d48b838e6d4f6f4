"""nginx at 20/s, burst 5, with as many pages as it serves in ten minutes."""

from functools import partial

from benchmarks.limiters.servers import BURST, WITH_RETRY_AFTER, nginx
from benchmarks.trials import run_side_by_side, run_trial

RATE, SECONDS = 20, 600


def ten_minutes(rules, name):
    server = partial(nginx, rules=rules, rate=RATE)
    return run_trial(name, server, pages=RATE * SECONDS, longest=1.25 * SECONDS).pace(RATE)


CASES = {
    "nginx-503": partial(ten_minutes, BURST),
    "nginx-retry-after": partial(ten_minutes, BURST + WITH_RETRY_AFTER),
}

if __name__ == "__main__":
    run_side_by_side(__doc__, CASES)
