import gc
import os
import signal
import ssl
from contextlib import ExitStack

import pytest
import trustme
from hypothesis import settings

from tests.support import fleet
from tests.support.processes import Workspace, find_program, free_port, redis_server
from tests.support.site import Site
from tests.support.virtual_work import VirtualWorkspace

IS_WARM = "COLD_START" not in os.environ
# No test needs the system's certificates, and loading them is a third of a process's start-up.
os.environ["SSL_CERT_FILE"] = os.devnull

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=150
)
settings.load_profile("seeded")

# Under `nohup` or a shell's `&` these are ignored, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """What is imported and collected stays to the end, so scans of it would find nothing."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


@pytest.fixture(autouse=True)
def own_state_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "home" / "state"))


@pytest.fixture(scope="session")
def authority():
    return trustme.CA()


def is_virtual(request):
    return IS_WARM and request.node.get_closest_marker("virtual")


@pytest.fixture
def work(request, tmp_path, authority):
    kind = VirtualWorkspace if is_virtual(request) else Workspace
    workspace = kind(tmp_path / "run", tmp_path / "home", warm=IS_WARM)
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    workspace.environment["SSL_CERT_FILE"] = str(tmp_path / "authority.pem")
    yield workspace
    workspace.end_children()


@pytest.fixture
def serve(request):
    if is_virtual(request):
        yield request.getfixturevalue("work").serve
        return
    with ExitStack() as sites:
        yield lambda *args, **options: sites.enter_context(Site(*args, **options))


@pytest.fixture
def tls(authority):
    """A server context with a certificate that the workspace's commands trust."""
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    return context


@pytest.fixture(scope="session")
def scrapyds_python(tmp_path_factory):
    with fleet.node_python(tmp_path_factory.mktemp("venv")) as python_and_address:
        yield python_and_address


@pytest.fixture
def start_daemon(work, tmp_path, scrapyds_python):
    with fleet.daemons(work, tmp_path, *scrapyds_python) as start:
        yield start


def require(program):
    if not find_program(program):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed")


@pytest.fixture
def needs_nginx():
    require("nginx")


@pytest.fixture
def needs_redis():
    require("redis-server")


@pytest.fixture
def redis_url(needs_redis):
    port = free_port()
    with redis_server(port, "--requirepass", "s3cret"):
        yield f"redis://:s3cret@127.0.0.1:{port}/0"
