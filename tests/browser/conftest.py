import os

import pytest

from tests.browser.shops import LIBRARIES
from tests.conftest import require


@pytest.fixture
def needs_browser():
    require("chromium")
    if not LIBRARIES.is_dir():
        advice = "run `npm install --no-package-lock` in tests/browser/libraries"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(advice)
