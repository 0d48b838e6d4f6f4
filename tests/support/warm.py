"""`python -m PROGRAM …`, forked from a process that has imported the code already.

Importing it is most of what a short crawl costs. The command is still a process of its own, with
its own arguments, environment, signals and exit code.
"""

import multiprocessing
import os
import runpy
import subprocess
import sys

_forks = multiprocessing.get_context("forkserver")
_forks.set_forkserver_preload(
    [
        *("scrapy.cmdline", "twisted.web.client", "aiohttp", "tldextract", "uvloop", "chardet"),
        "scrapy_poet.commands",  # Scrapy loads the commands of every installed plug-in.
        *("scrapy.core.downloader.handlers._aiohttp", "scrapy.extensions.telnet"),
        *("scrapy.commands.bench", "scrapy.commands.shell", "scrapy.commands.check"),
        *("crawler.addon", "crawler.parts", "crawler.spiders.retry", "crawler.middlewares.wire"),
        *("crawler.commands.crawl", "crawler.commands.export", "crawler.commands.extract"),
        *("crawler.detection.choice", "crawler.detection.paging.claims"),
    ]
)


class WarmProcess:
    """As much of Popen as the tests use."""

    def __init__(self, program, words, folder, environment, log):
        self._process = _forks.Process(target=_run, args=(program, words, folder, environment, log))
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


def _run(program, words, folder, environment, log):
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    file = os.open(log, os.O_WRONLY)
    os.dup2(file, 1)
    os.dup2(file, 2)
    sys.dont_write_bytecode = False
    sys.path.insert(0, str(folder))
    sys.argv = [program, *words]
    runpy.run_module(program, run_name="__main__", alter_sys=True)
