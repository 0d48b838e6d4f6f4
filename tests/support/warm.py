"""`python -m PROGRAM …`, forked from a process that has imported the code already.

Importing it is most of what a short crawl costs. The command is still a process of its own, with
its own arguments, environment, signals and exit code.
"""

import multiprocessing
import os
import runpy
import subprocess
import sys
from contextlib import chdir
from functools import cache
from multiprocessing import forkserver
from pathlib import Path

_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload(["tests.support.preloaded"])


@cache
def _start_server():
    """It finds `tests` only through its folder, and says nothing if it does not."""
    with chdir(Path(__file__).parents[2]):
        forkserver.ensure_running()


class WarmProcess:
    """As much of Popen as the tests use."""

    def __init__(self, program, words, folder, environment, log, preexec_fn=None):
        _start_server()
        arguments = program, words, folder, environment, log, preexec_fn
        self._process = _forks.Process(target=_run, args=arguments)
        self._process.start()
        self.pid = self._process.pid

    @property
    def returncode(self):
        return self._process.exitcode

    def poll(self):
        return self.returncode

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.returncode is None:
            raise subprocess.TimeoutExpired(self._process.name, timeout)

    def send_signal(self, number):
        if self.returncode is None:
            os.kill(self.pid, number)

    def kill(self):
        self._process.kill()


def _run(program, words, folder, environment, log, preexec_fn):
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    file = os.open(log, os.O_WRONLY)
    os.dup2(file, 1)
    os.dup2(file, 2)
    sys.dont_write_bytecode = "PYTHONDONTWRITEBYTECODE" in environment
    if preexec_fn:
        preexec_fn()
    sys.path.insert(0, str(folder))
    sys.argv = [program, *words]
    runpy.run_module(program, run_name="__main__", alter_sys=True)
