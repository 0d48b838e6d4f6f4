"""Real scrapyd daemons that cannot import the checkout, and an S3 server."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import sysconfig
import venv
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import requests

from tests.support import warm_scrapyd
from tests.support.processes import clean_environment, free_port, running


@dataclass
class Daemon:
    folder: Path
    entry: str  # For a schedule's `nodes`.
    process: subprocess.Popen

    def signal(self, number):
        """To the daemon and its jobs, as when a whole machine fails."""
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, number)


@contextmanager
def node_python(folder):
    """Yield a Python for daemons, and the socket at which they can have themselves forked."""
    # It sees the installed libraries, but not the .pth files through which the checkout is found.
    venv.create(folder, symlinks=True)
    python, [packages] = folder / "bin/python", folder.glob("lib/*/site-packages")
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    shutil.copy(warm_scrapyd.__file__, packages)
    options = {"cwd": folder, "env": _without_checkout(clean_environment(folder))}
    check = subprocess.run([python, "-c", "import crawler"], capture_output=True, **options)
    assert b"No module named 'crawler'" in check.stderr

    # A socket's path must be short.
    with TemporaryDirectory() as short, socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address := f"{short}/forks")
        listener.listen()
        command = [python, "-c", "import warm_scrapyd; warm_scrapyd.serve()"]
        with subprocess.Popen(command, stdin=listener, **options) as forks:
            listener.close()
            try:
                yield python, address
            finally:
                forks.kill()


def _without_checkout(environment):
    return {name: value for name, value in environment.items() if name != "PYTHONPATH"}


@contextmanager
def daemons(work, tmp_path, python, forks_address):
    """Yield a function that starts one, given its name, scrapyd's options and its environment."""

    def start(name, *more_options, **variables):
        folder, port, program = tmp_path / name, free_port(), "scrapyd"
        folder.mkdir()
        options = f"http_port = {port}\npoll_interval = 0.2\nusername = me\npassword = s3cret\n"
        env = _without_checkout(work.environment) | variables
        if work.warm:
            program, env[warm_scrapyd.ADDRESS] = "warm_scrapyd", forks_address
            options += f"runner = {program}\n"
        (folder / "scrapyd.conf").write_text(f"[scrapyd]\n{options}" + "\n".join(more_options))
        log = started.enter_context((folder / "daemon.log").open("w"))
        command = [python, "-m", program]
        process = started.enter_context(
            running(command, port, cwd=folder, env=env, stdout=log, process_group=0)
        )
        entry = f'{{url = "http://127.0.0.1:{port}", username = "me", password = "s3cret"}}'
        started.callback((daemon := Daemon(folder, entry, process)).signal, signal.SIGKILL)
        return daemon

    with ExitStack() as started:
        yield start


@contextmanager
def s3_server(bucket):
    """Yield the environment in which `s3://` leads there, and nowhere else."""
    port = free_port()
    address = f"http://127.0.0.1:{port}"
    with running([sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", str(port)], port):
        with requests.Session() as session:
            session.trust_env = False
            session.put(f"{address}/{bucket}").raise_for_status()
        yield {
            "AWS_ENDPOINT_URL": address,
            "AWS_ACCESS_KEY_ID": "test",
            "AWS_SECRET_ACCESS_KEY": "s3-s3cret",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }
