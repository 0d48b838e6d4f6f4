"""Small sites on a real Django. Each is a program that takes a folder and a port first."""

import sys
from contextlib import contextmanager

from tests.support.processes import clean_environment, free_port, running


@contextmanager
def django_site(name, folder, *arguments):
    """Run the module of that name, and yield its base URL."""
    port = free_port()
    command = [sys.executable, "-m", f"{__name__}.{name}", folder, str(port), *arguments]
    with running(command, port, cwd=folder, env=clean_environment(folder)):
        yield f"http://127.0.0.1:{port}"
