"""Install a limiter when it is first needed."""

import os
import subprocess
import sys
import threading
from importlib.util import find_spec
from pathlib import Path

from tests.support.processes import find_program

NODE_FOLDER = Path(__file__).with_name("node")
one_at_a_time = threading.RLock()


class Missing(Exception):
    pass


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
    if done.returncode:
        raise Missing(f"`{' '.join(command)}` failed:\n{done.stderr}")


def program(name, debian_package):
    """Return the program's path."""
    with one_at_a_time:
        if not find_program(name):
            if os.geteuid() or not find_program("apt-get"):
                raise Missing(f"install {name}; on Debian: sudo apt-get install {debian_package}")
            run("apt-get", "update", "-qq")
            unattended = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
            run("apt-get", "install", "-y", "-qq", debian_package, env=unattended)
        return find_program(name)


def python_package(module, distribution):
    with one_at_a_time:
        if not find_spec(module):
            run(sys.executable, "-m", "pip", "install", "--quiet", distribution)


def node_packages():
    """Install what package.json lists, and return node's path."""
    stamp = NODE_FOLDER / "node_modules" / ".installed"
    with one_at_a_time:
        wanted = (NODE_FOLDER / "package.json").read_text()
        if not stamp.exists() or stamp.read_text() != wanted:
            flags = ["--no-package-lock", "--ignore-scripts", "--no-audit", "--no-fund"]
            run(program("npm", "npm"), "install", *flags, cwd=NODE_FOLDER)
            stamp.write_text(wanted)
        return program("node", "nodejs")
