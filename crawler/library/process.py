"""Runs one of our commands in a child process, so the caller's event loop plays no part.

Its words go through a pipe, since anybody can read a command line in the process list.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from crawler.common import exit_codes
from crawler.reporting.progress import STATUS_LINES

_PROGRAM = "from crawler.library.child import run; run()"
_ORDERLY_ENDS = (exit_codes.DONE, exit_codes.UNFINISHED, exit_codes.BAD_END)
LINES_QUOTED = 20


def run_command(words: list[str]) -> int:
    """Show its log, and return its exit code.

    Raises ValueError for bad usage, and RuntimeError for a crash. An interrupt is raised once the
    command has stopped in good order; a second one kills it.
    """
    screen = _Screen()
    with _interruptible() as hears_interrupts, _start(hears_interrupts, screen.is_live) as child:
        assert child.stdin
        try:
            child.stdin.write(json.dumps(words).encode() + b"\n")
            child.stdin.flush()
            screen.follow(child)
        except KeyboardInterrupt as interrupt:
            with suppress(OSError):
                child.stdin.write(b"\n")
                child.stdin.close()
            screen.follow(child)
            interrupt.add_note("Nothing is lost: the same call goes on from here.")
            raise
        finally:
            child.kill()
    if child.returncode == exit_codes.USAGE:
        raise ValueError(screen.error or "\n".join(screen.last_lines))
    if child.returncode not in _ORDERLY_ENDS:
        said = "\n".join(screen.last_lines)
        raise RuntimeError(f"`crawler {words[0]}` ended with code {child.returncode}.\n{said}")
    return child.returncode


def _start(is_shielded: bool, wants_status: bool) -> subprocess.Popen[bytes]:
    """A shielded child hears of Ctrl-C from us alone. Twice would make it stop without order."""
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(map(str, sys.path)),
        "PYTHONIOENCODING": "utf-8:backslashreplace",
        STATUS_LINES: "1" if wants_status else "",
    }
    return subprocess.Popen(
        [sys.executable, "-P", "-c", _PROGRAM],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=environment,
        start_new_session=is_shielded,
    )


@contextmanager
def _interruptible() -> Iterator[bool]:
    """Yield whether this thread hears interrupts. asyncio would put one off until an `await`."""
    handler = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(handler):
        yield False
        return
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        yield True
    finally:
        signal.signal(signal.SIGINT, handler)


class _Screen:
    """The child's log on our standard error, with one line of progress below it."""

    def __init__(self) -> None:
        self.is_live = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
        self.error = ""
        self.last_lines: deque[str] = deque(maxlen=LINES_QUOTED)
        self._status = ""

    def follow(self, child: subprocess.Popen[bytes]) -> None:
        assert child.stdout
        for data in child.stdout:
            line = data.decode(errors="replace").rstrip()
            if line.startswith("\r"):
                self._show_status(line[1:])
            elif line.startswith("Error: "):
                self.error = line.removeprefix("Error: ")
            else:
                self._show_status("")
                self.last_lines.append(line)
                print(line, file=sys.stderr, flush=True)
        self._show_status("")
        child.wait()

    def _show_status(self, status: str) -> None:
        if sys.stderr and sys.stderr.isatty():  # A line that wraps cannot be written over.
            status = status[: shutil.get_terminal_size().columns - 1]
        if status != self._status:
            blank = " " * len(self._status)
            print(f"\r{blank}\r{status}", end="", file=sys.stderr, flush=True)
            self._status = status
