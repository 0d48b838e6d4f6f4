"""Generated sites with known rows and everyday mishaps: is a table right, or said to be short?

python -m benchmarks.sites [FIRST_SEED [COUNT]]
"""

import logging
import sys
import tempfile
from collections import Counter
from pathlib import Path

from tests.sites import make_site
from tests.sites.served import judge
from tests.support import virtual


def fault_of(site, folder):
    """Return how a crawl of the site breaks the property, or None."""
    result = virtual.crawl(site.respond, folder, **site.arguments(virtual.BASE))
    return judge(site, result.items, result.exit_code, result.summary)


def main(first=0, count=5000):
    logging.root.addHandler(logging.NullHandler())
    counts = Counter()
    for site in map(make_site, range(first, first + count)):
        with tempfile.TemporaryDirectory() as folder:
            try:
                fault = fault_of(site, Path(folder))
            except Exception as error:
                fault = f"crash: {error!r}"
        counts[fault.partition(":")[0] if fault else "holds"] += 1
        if fault:
            print(f"{site.describe()}\n    {fault}", flush=True)
    print(f"Of {count:,} sites: {dict(counts)}")
    return counts["holds"] < count


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
