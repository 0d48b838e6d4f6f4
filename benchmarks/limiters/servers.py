"""Each server serves a folder's pages/N as /list?page=N, logs to access.log, and yields its URL.

None of them limits robots.txt.
"""

import sys
from contextlib import contextmanager

from benchmarks.limiters import install
from tests.support import processes
from tests.support.processes import ROOT, free_port, running

LIMIT = 10  # Requests a second.
BURST = "limit_req zone=hidden burst=5 nodelay;"
AS_429 = "limit_req_status 429;"
WITH_RETRY_AFTER = AS_429 + "error_page 429 @wait;"


def nginx(folder, rules="", *, rate=LIMIT, server="", http=""):
    """`rules` go into the list's location, `server` and `http` into those blocks."""
    install.program("nginx", "nginx-light")
    return processes.nginx(
        folder,
        f"""
            access_log access.log verdicts;
            location = /robots.txt {{ return 404; }}
            location = /list {{ {rules} try_files /pages/$arg_page =404; }}
            location @wait {{ add_header Retry-After 1 always; return 429; }}
            {server}
        """,
        f"""
            log_format verdicts '$msec $status $request_uri $limit_req_status';
            limit_req_zone $server_port zone=hidden:1m rate={rate}r/s;
            {http}
        """,
    )


@contextmanager
def started(folder, command, port, output="server.log"):
    with (
        (folder / output).open("w") as log,
        running(command, port, stdout=log, cwd=ROOT),
    ):
        yield f"http://127.0.0.1:{port}"


@contextmanager
def haproxy(folder, window):
    """The stick table of HAProxy's manual, in front of nginx. It counts denied requests too."""
    program, backend = install.program("haproxy", "haproxy"), folder / "backend"
    backend.mkdir()
    (backend / "pages").symlink_to(folder / "pages")
    with nginx(backend) as url:
        port = free_port()
        (folder / "haproxy.conf").write_text(f"""
            global
                maxconn 256
                log stdout format raw local0
            defaults
                mode http
                timeout connect 5s
                timeout client 75s
                timeout server 75s
            frontend site
                bind 127.0.0.1:{port}
                log global
                option dontlognull
                log-format "%[var(txn.milliseconds)]e-3 %ST %HU"
                stick-table type ip size 1k expire {3 * window}s store http_req_rate({window}s)
                http-request set-var(txn.milliseconds) date(0,ms)
                http-request track-sc0 src if {{ path /list }}
                http-request deny deny_status 429 if {{ sc_http_req_rate(0) gt {LIMIT * window} }}
                default_backend pages
            backend pages
                server nginx {url.removeprefix("http://")}
        \n""")
        command = [program, "-db", "-f", folder / "haproxy.conf"]
        with started(folder, command, port, output="access.log") as front:
            yield front


def application(folder, command, *options):
    port = free_port()
    return started(folder, [*command, *map(str, (folder, port, LIMIT, *options))], port)


def flask_limiter(folder, headers):
    install.python_package("flask_limiter", "Flask-Limiter")
    command = [sys.executable, "-m", "benchmarks.limiters.flask_site"]
    return application(folder, command, "headers" if headers else "bare")


def django_rest_framework(folder):
    install.python_package("rest_framework", "djangorestframework")
    install.python_package("werkzeug", "Werkzeug")
    return application(folder, [sys.executable, "-m", "benchmarks.limiters.django_site"])


def express(folder, limiter, seconds):
    """`seconds` is express-rate-limit's window, or rate-limiter-flexible's block."""
    command = [install.node_packages(), install.NODE_FOLDER / "site.js"]
    return application(folder, command, limiter, seconds)
