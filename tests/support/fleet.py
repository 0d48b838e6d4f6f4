"""Real scrapyd daemons that cannot import the checkout, and an S3 server."""

import os
import signal
import subprocess
import sys
import sysconfig
import venv
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import requests

from tests.support.processes import free_port, running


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
def daemons(work, tmp_path):
    """Yield a function that starts one, given its name, scrapyd's options and its environment."""
    # It sees the installed libraries, but not the .pth files through which the checkout is found.
    venv.create(tmp_path / "venv", symlinks=True)
    python = tmp_path / "venv/bin/python"
    next(tmp_path.glob("venv/lib/*/site-packages")).joinpath("libraries.pth").write_text(
        sysconfig.get_path("purelib")
    )

    def environment():
        return {name: value for name, value in work.environment.items() if name != "PYTHONPATH"}

    check = subprocess.run(
        [python, "-c", "import crawler"], cwd=tmp_path, env=environment(), capture_output=True
    )
    assert b"No module named 'crawler'" in check.stderr

    def start(name, *more_options, **variables):
        folder, port = tmp_path / name, free_port()
        folder.mkdir()
        options = f"http_port = {port}\npoll_interval = 0.2\nusername = me\npassword = s3cret\n"
        (folder / "scrapyd.conf").write_text(f"[scrapyd]\n{options}" + "\n".join(more_options))
        log = started.enter_context((folder / "daemon.log").open("w"))
        command, env = [python, "-m", "scrapyd"], environment() | variables
        process = started.enter_context(
            running(command, port, cwd=folder, env=env, stdout=log, start_new_session=True)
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
