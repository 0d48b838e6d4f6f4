"""The child's side of `process.py`: the command line, with its words from standard input."""

import json
import os
import signal
import sys
import threading

from crawler.__main__ import main


def _stop_when_told(orders: int) -> None:
    """The pipe also ends when the parent dies, so no crawl outlives a restarted notebook."""
    os.read(orders, 1)
    os.kill(os.getpid(), signal.SIGTERM)


def run() -> None:
    sys.argv = ["crawler", *json.loads(sys.stdin.buffer.readline())]
    threading.Thread(target=_stop_when_told, args=[os.dup(0)], daemon=True).start()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    main()
