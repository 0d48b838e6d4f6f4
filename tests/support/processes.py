"""Real servers and the real command line, as child processes on loopback."""

import atexit
import gzip
import json
import os
import resource
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from tests.support.warm import WarmProcess

ROOT = Path(__file__).parents[2]
PATIENCE = 120  # Seconds. Only a hang takes this long.

_reserved = ExitStack()
atexit.register(_reserved.close)


def free_port():
    """Return a port that refuses connections until a server is told to listen on it.

    A socket stays bound to it, or the system might give it to another test's server first.
    """
    holder = _reserved.enter_context(socket.socket())
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    port = holder.getsockname()[1]
    if sys.platform != "linux":
        holder.close()  # Only Linux lets a server bind beside it.
    return port


def wait_until(condition, what="the condition"):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.01)
    return result


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def find_program(name):
    return shutil.which(name, path=os.environ.get("PATH", "") + os.pathsep + "/usr/sbin")


@contextmanager
def running(command, port, **options):
    options.setdefault("stdout", subprocess.DEVNULL)
    process = subprocess.Popen(command, stderr=subprocess.STDOUT, **options)
    try:
        wait_until(lambda: listens(port) or process.poll() is not None, f"{command[0]} to listen")
        assert process.poll() is None, f"{command[0]} exited with {process.returncode}"
        yield process
    finally:
        process.terminate()
        process.wait(PATIENCE)


def redis_server(port, *options):
    command = [find_program("redis-server"), "--bind", "127.0.0.1", "--save", ""]
    return running([*command, "--port", str(port), *options], port)


@contextmanager
def nginx(folder, server_block, http_block=""):
    """Serve `folder`. Yields the base URL; access.log has the time, status and URI of each hit."""
    port = free_port()
    temporary = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    (folder / "nginx.conf").write_text(f"""
        daemon off; master_process off; pid nginx.pid; error_log error.log crit;
        events {{ worker_connections 4096; }}
        http {{
            {"".join(f"{name}_temp_path tmp;" for name in temporary)}
            log_format hits '$msec $status $request_uri';
            access_log access.log hits;
            default_type text/html; charset utf-8; keepalive_requests 1000000;
            {http_block}
            server {{ listen 127.0.0.1:{port}; root {folder}; {server_block} }}
        }}
    """)
    command = [find_program("nginx"), "-p", folder, "-c", "nginx.conf", "-e", "error.log"]
    with running(command, port):
        yield f"http://127.0.0.1:{port}"


def nginx_hits(folder):
    lines = (line.split() for line in (folder / "access.log").read_text().splitlines())
    return [(float(at), int(status), uri) for at, status, uri in lines if uri != "/robots.txt"]


def clean_environment(home):
    """No proxies, and a state folder of its own."""
    kept = {k: v for k, v in os.environ.items() if "proxy" not in k.lower() and "SCRAPY" not in k}
    kept.pop("PYTHONDONTWRITEBYTECODE", None)  # Or every command would compile the package anew.
    return kept | {
        "HOME": str(home),
        "XDG_STATE_HOME": str(home / "state"),
        "PYTHONPATH": str(ROOT),
    }


class Workspace:
    """A folder to run commands in, and the files that they leave there."""

    def __init__(self, folder, home, program="crawler", *, warm=False):
        self.folder, self.home, self.program, self.warm = folder, home, program, warm
        self.environment = clean_environment(home)
        self.children = []
        folder.mkdir(parents=True, exist_ok=True)

    def another(self, name):
        """A second folder of the same user, so with the same throttle store."""
        other = Workspace(self.folder.with_name(name), self.home, self.program, warm=self.warm)
        other.children, other.environment = self.children, self.environment
        return other

    def start(self, *words, **options):
        """`options` are Popen's. Any but `preexec_fn`, which is pickled, makes it a cold start."""
        log, words = self.home / f"log-{len(self.children)}", [*map(str, words)]
        log.parent.mkdir(parents=True, exist_ok=True)
        # A limit on the size of files would cut .pyc files short.
        no_bytecode = {"PYTHONDONTWRITEBYTECODE": "1"} if "preexec_fn" in options else {}
        env = self.environment | no_bytecode
        with log.open("wb") as file:
            if self.warm and options.keys() <= {"preexec_fn"}:
                process = WarmProcess(self.program, words, self.folder, env, log, **options)
            else:
                process = subprocess.Popen(
                    [sys.executable, "-m", self.program, *words],
                    **{"stdin": subprocess.DEVNULL, "stdout": file, "stderr": file, **options},
                    cwd=self.folder,
                    env=env,
                )
        process.log = lambda: log.read_text()
        self.children.append(process)
        return process

    def run(self, *words, code=0, **options):
        """Return what the command printed, having checked its exit code."""
        return finish(self.start(*words, **options), code)

    def crawl(self, spider="list_pages", *extra, code=0, **values):
        return self.run(*crawl_words(spider, *extra, **values), code=code)

    def extract(self, code=0, **values):
        return self.run(*extract_words(**values), code=code)

    def start_crawl(self, spider="list_pages", *extra, **values):
        return self.start(*crawl_words(spider, *extra, **values))

    def lines(self, name):
        text = (self.folder / f"{name}.jsonl").read_text(encoding="utf-8")
        return [json.loads(line) for line in text.splitlines()]

    def values(self, column):
        """Return a column of the items, sorted."""
        return sorted(item[column] for item in self.lines("items"))

    def reasons(self, name):
        """Map each line's path and query to its reason."""
        return {"/" + line["url"].split("/", 3)[-1]: line["reason"] for line in self.lines(name)}

    def summary(self, place="."):
        return json.loads((self.folder / place / "summary.json").read_text(encoding="utf-8"))

    def write(self, name, lines):
        (self.folder / name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        return name

    def snapshot(self):
        return {path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file()}

    def files_holding(self, *texts):
        """Search the folder, and the home with its logs and throttle store."""
        found = []
        for path in filter(Path.is_file, [*self.folder.rglob("*"), *self.home.rglob("*")]):
            data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
            found += [path.name] * any(text.encode() in data for text in texts)
        return found

    def end_children(self):
        for process in self.children:
            process.kill()
            process.wait()


def disk_full_at(size):
    """A `preexec_fn` after which no file can grow past so many bytes."""
    return partial(resource.setrlimit, resource.RLIMIT_FSIZE, (size, size))


def crawl_words(spider, *extra, **values):
    """Upper-case names are settings; the others are arguments, with `__` for a dot."""
    words = ["crawl", spider, *extra]
    for name, value in {"THROTTLE_RATE": 0, **values}.items():
        if value is not None:
            words += ["-s" if name.isupper() else "-a", f"{name.replace('__', '.')}={value}"]
    return words


def extract_words(**values):
    return ["extract", *crawl_words("", THROTTLE_RATE=None, **values)[2:]]


def finish(process, code=0):
    process.wait(PATIENCE)
    assert is_expected(process.returncode, code), process.log()
    return process.log()


def is_expected(exit_code, code):
    """`code` is one, or a tuple of those that will do."""
    return exit_code in code if isinstance(code, tuple) else exit_code == code
