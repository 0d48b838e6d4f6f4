"""`python -m crawler.practice [PORT]`: the practice site, until Ctrl-C."""

import sys
import threading
from contextlib import suppress

from crawler.practice.site import PracticeSite

if __name__ == "__main__":
    try:
        site = PracticeSite(int(sys.argv[1]) if sys.argv[1:] else 8700, healed=False)
    except (OSError, ValueError, OverflowError) as error:
        sys.exit(f"Cannot listen ({error}). Name a free port: python -m crawler.practice 8701")
    print(f"The practice shop is at http://127.0.0.1:{site.server_port}/shop", flush=True)
    with suppress(KeyboardInterrupt):
        threading.Event().wait()
