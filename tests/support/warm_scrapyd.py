"""scrapyd and its jobs, forked from a process that has imported the libraries, but none of ours.

Run as a module, it stands in for scrapyd, or with arguments for scrapyd's runner: it hands its
folder, environment, streams and process group to a fork, passes signals on, and exits as that does.
It is copied to where the checkout cannot be imported.
"""

import json
import os
import signal
import socket
import sys
import traceback
from contextlib import suppress
from importlib import import_module

ADDRESS = "WARM_SCRAPYD"
LIBRARIES = (
    *("scrapyd.runner", "scrapyd.webservice", "twisted.scripts.twistd", "scrapy.cmdline"),
    *("scrapy_poet.commands", "scrapy.core.downloader.handlers._aiohttp", "twisted.web.client"),
    *("scrapy.commands.bench", "scrapy.commands.shell", "scrapy.commands.check"),
    *("scrapy.extensions.feedexport", "scrapy.extensions.telnet", "scrapy.core.scheduler"),
    *("uvloop", "msgspec", "redis", "fsspec", "selectolax.lexbor", "warcio", "dateparser"),
    *("http_sf", "ijson", "tinycss2", "ada_url", "chompjs", "protego", "tomllib", "sqlite3"),
)


def serve():
    """Its standard input is the socket to listen on."""
    listener = socket.socket(fileno=os.dup(0))
    for name in LIBRARIES:
        import_module(name)
    import_module("apprise").Apprise("json://127.0.0.1")  # It loads all its plug-ins at first use.
    signal.signal(signal.SIGCHLD, _reap)
    while True:
        with listener.accept()[0] as connection:
            if os.fork() == 0:
                listener.close()
                try:
                    connection.sendall(b"%d\n" % _run(connection))
                finally:
                    os._exit(0)


def _reap(number, frame):
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def _run(connection):
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    for number, stream in enumerate(socket.recv_fds(connection, 1, 3)[1]):
        os.dup2(stream, number)
        os.close(stream)
    words, folder, environment, group = json.loads(connection.makefile().readline())
    os.setpgid(0, group)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    sys.argv[1:], sys.path[0] = words, folder
    connection.sendall(b"%d\n" % os.getpid())
    try:
        import_module("scrapyd.runner" if words else "scrapyd.__main__").main()
    except SystemExit as end:
        return end.code or 0
    except BaseException:
        traceback.print_exc()
        return 1
    finally:
        sys.stdout.flush()
    return 0


def stand_in():
    with socket.socket(socket.AF_UNIX) as connection, connection.makefile() as answers:
        connection.connect(os.environ[ADDRESS])
        socket.send_fds(connection, [b" "], [0, 1, 2])
        order = [sys.argv[1:], os.getcwd(), dict(os.environ), os.getpgrp()]  # noqa: PTH109
        connection.sendall(json.dumps(order).encode() + b"\n")
        fork = int(answers.readline())
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda number, frame: os.kill(fork, number))
        sys.exit(int(answers.readline() or 1))


if __name__ == "__main__":
    stand_in()
