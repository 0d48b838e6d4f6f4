"""Extraction in other processes, so that heavy pages do not stall the pacing."""

import asyncio
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import TypeVar

from crawler.extraction import ExtractionError

T = TypeVar("T")


class Workers:
    """One pool per worker, with one page at a time: a pool that breaks fails all that it holds.

    Pages that wait here count toward SCRAPER_SLOT_MAX_ACTIVE_SIZE, which bounds the backlog.
    """

    def __init__(self, count: int) -> None:
        self._pools = {start_pool(1) for _ in range(count)}
        self._idle: asyncio.Queue[ProcessPoolExecutor] = asyncio.Queue()
        for pool in self._pools:
            self._idle.put_nowait(pool)

    async def run(self, function: Callable[[], T]) -> T:
        pool = await self._idle.get()
        try:
            try:
                future = pool.submit(function)
            except BrokenProcessPool:  # It died while idle, through no fault of this page.
                pool = self._replace(pool)
                future = pool.submit(function)
            return await asyncio.wrap_future(future)
        except BrokenProcessPool:
            pool = self._replace(pool)
            raise ExtractionError("The worker process died while it parsed this page.") from None
        finally:
            self._idle.put_nowait(pool)

    def close(self) -> None:
        for pool in self._pools:
            pool.shutdown(cancel_futures=True)

    def _replace(self, broken: ProcessPoolExecutor) -> ProcessPoolExecutor:
        broken.shutdown(wait=False)
        self._pools.remove(broken)
        self._pools.add(pool := start_pool(1))
        return pool


def start_pool(count: int) -> ProcessPoolExecutor:
    # Not fork: a copy of the crawl would hold its folder lock and its databases.
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _prepare)
    pool.submit(int)  # Starts the process now, while the first pages download.
    return pool


def attempt_each(tasks: Iterable[Callable[[], T] | None]) -> list[T | None]:
    """A task that raises gives None, so that whoever needs its result runs it again."""
    results: list[T | None] = []
    for task in tasks:
        try:
            results.append(task() if task else None)
        except Exception:
            results.append(None)
    return results


def _prepare() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C lets the pages in hand finish.
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
