"""The live display on a terminal."""

import logging
import sys

from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.text import Text

from crawler.common.text import printable
from crawler.reporting.progress import Status


class Display:
    def __init__(self) -> None:
        self._stderr = sys.stderr
        self._live = Live(
            console=Console(stderr=True, soft_wrap=True),
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
        )
        self._live.start()
        self._shown: object = None
        # Through the display's own stream, log lines scroll above it instead of through it.
        self._handlers = [
            handler
            for handler in logging.root.handlers
            if isinstance(handler, logging.StreamHandler) and handler.stream is self._stderr
        ]
        for handler in self._handlers:
            handler.setStream(sys.stderr)

    def show(self, status: Status) -> None:
        words = status.counts, status.pace, status.waiting
        if words == self._shown:
            return
        self._shown = words
        done = status.ok + status.failed + status.skipped
        lines = [Text(status.counts, "bold"), Text(status.pace)]
        if status.waiting:
            lines.append(Text(f"Waiting: {printable(status.waiting)}", "yellow"))
        bar = ProgressBar(max(done + status.remaining, 1), done, width=60)
        self._live.update(Group(*lines, bar), refresh=True)

    def close(self) -> None:
        for handler in self._handlers:
            handler.setStream(self._stderr)
        self._live.stop()
