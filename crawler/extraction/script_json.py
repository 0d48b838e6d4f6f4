"""The JSON in a `<script>`, for selectors that end in `::json()`. No script is run."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import chompjs

from crawler.extraction.css import Match, Part
from crawler.extraction.selectors import Selector

_NAME_IS = r"""(?:(?<![\w$])([A-Za-z_$][\w$]*)|\[["']([\w$]+)["']\])\s*=\s*"""
_JSON = re.compile(_NAME_IS + r"""(?:(?=\{\s*"|\[\s*[{\[])|JSON\.parse\(\s*(?=["']))""")
_LITERAL = re.compile(_NAME_IS + r"""(?=(?:\[\s*)*\{\s*["']?[\w$-]+["']?\s*:|\[\s*\[)""")
_SINGLE_QUOTED = re.compile(r"'((?:[^'\\]|\\.)*+)'")
_NOT_JSON = re.compile(r'\\x(\w\w)|\\(\')|(")|\\.')
_STRING_OR_CONSTANT = re.compile(
    r""""(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?|\bundefined\b|\bvoid 0\b|![01]\b"""
)
_CONSTANTS = {"undefined": "null", "void 0": "null", "!0": "true", "!1": "false"}
_DECODER = json.JSONDecoder(strict=False)
_MOST_PASSES = 20  # Over a script: each failure may cost one, and so does each literal.


def json_parts(scripts: list[Match], path: Selector) -> Iterator[Part]:
    """Yield what the JMESPath finds in each script, or in each attribute. A list gives many."""
    for script in scripts:
        text, element = script if isinstance(script, Part) else (script.text(), script)
        if value := json_in_script(str(text)):
            found = path.in_json(value)
            values = found if isinstance(found, list) else [found]
            yield from (Part(one, element) for one in values if one is not None)


def json_in_script(text: str) -> Any:
    """Return the JSON that a script is, or else an object of the data that it assigns to names.

    `window.state = {"a": 1};` gives `{"state": {"a": 1}}`.
    """
    with suppress(ValueError, RecursionError):
        return _DECODER.decode(text.strip().removeprefix("<!--").removesuffix("-->").rstrip("; "))
    if any(constant in text for constant in _CONSTANTS):
        text = _STRING_OR_CONSTANT.sub(lambda match: _CONSTANTS.get(match[0], match[0]), text)
    assigned, position, failures = {}, 0, 0
    while failures < _MOST_PASSES and (match := _JSON.search(text, position)):
        try:
            assigned[match[1] or match[2]], position = _value_at(text, match.end())
        except (ValueError, RecursionError):
            position, failures = match.end(), failures + 1
    # What is JavaScript but not JSON: bare keys, single quotes, a comma at the end.
    literals = (m for m in _LITERAL.finditer(text) if (m[1] or m[2]) not in assigned)
    for match in islice(literals, _MOST_PASSES):
        with suppress(ValueError, RecursionError):
            assigned[match[1] or match[2]] = chompjs.parse_js_object(text[match.end() :])
    return assigned


def _value_at(text: str, start: int) -> tuple[Any, int]:
    """Return a value and where it ends. A string is the argument of `JSON.parse`."""
    if quoted := _SINGLE_QUOTED.match(text, start):
        value, end = _DECODER.decode(f'"{_NOT_JSON.sub(_as_json, quoted[1])}"'), quoted.end()
    else:
        value, end = _DECODER.raw_decode(text, start)
    return _DECODER.decode(value) if isinstance(value, str) else value, end


def _as_json(escape: re.Match[str]) -> str:
    if escape[1]:
        return rf"\u00{escape[1]}"
    return escape[2] or (r"\"" if escape[3] else escape[0])
