import os

import pytest

from tests.browser.shops import LIBRARIES
from tests.conftest import require
from tests.support.processes import find_program

# Each window loads two web pages for its address bar, which costs more than the page under test.
# Only the last --disable-features counts, so this adds to Playwright's.
WITHOUT_ADDRESS_BAR = """#!/bin/sh
for word; do
    shift
    case $word in --disable-features=*) word=$word,WebUIOmniboxPopup,WebUIOmniboxAimPopup; esac
    set -- "$@" "$word"
done
exec '{}' "$@"
"""


@pytest.fixture
def needs_browser(work, tmp_path):
    require("chromium")
    if not LIBRARIES.is_dir():
        advice = "run `npm install --no-package-lock` in tests/browser/libraries"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(advice)
    if work.warm:
        (program := tmp_path / "chromium").touch(0o755)
        program.write_text(WITHOUT_ADDRESS_BAR.format(find_program("chromium")))
        work.environment["PATH"] = f"{tmp_path}{os.pathsep}{work.environment['PATH']}"
