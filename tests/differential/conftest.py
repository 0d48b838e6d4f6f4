import subprocess
import sys

import pytest
import trustme

from tests.differential.project import Project
from tests.support.processes import PATIENCE, clean_environment


@pytest.fixture(scope="session")
def script(tmp_path_factory):
    """One process for all the crawls that need no signal."""
    home = tmp_path_factory.mktemp("script")
    trustme.CA().cert_pem.write_to_path(home / "authority.pem")  # Quicker than the system's.
    process = subprocess.Popen(
        [sys.executable, "-m", "tests.differential.script"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        env=clean_environment(home) | {"SSL_CERT_FILE": str(home / "authority.pem")},
    )
    yield process
    process.communicate(timeout=PATIENCE)


@pytest.fixture
def stock(script, work, serve):
    return Project(script, work.another("stock"), serve, has_addon=False)


@pytest.fixture
def ours(script, work, serve):
    return Project(script, work.another("ours"), serve, has_addon=True)
