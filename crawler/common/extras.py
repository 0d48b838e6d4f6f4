"""What to tell a user who lacks an optional dependency."""

import shlex
import sys
from pathlib import Path

_PACKAGES = {
    "browser": "playwright",
    "notify": "apprise",
    "pandas": "pandas",
    "parquet": "pyarrow",
    "redis": "redis",
    "s3": "s3fs",
}


def needs_extra(name: str) -> str:
    """Return the end of a sentence, with a command that installs into this very environment."""
    home, command = Path(sys.prefix), "pip install"
    if (home / "pipx_metadata.json").exists():
        command = f"pipx inject {shlex.quote(home.name)}"
    elif (home / "uv-receipt.toml").exists():
        command = f"uv pip install --python {shlex.quote(sys.executable)}"
    return f"needs the extra `{name}`: {command} {_PACKAGES[name]}"
