"""From two requests for a list's pages to the arguments that ask for all of them."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from math import ceil
from typing import Any
from urllib.parse import parse_qsl, quote, quote_plus

from crawler.browser.matching import json_of, leaves
from crawler.browser.relay import is_the_time
from crawler.common.calls import Call
from crawler.detection.paging.parameters import Parameters
from crawler.extraction.page import Page

Arguments = dict[str, Any]
_Way = tuple[Call, Arguments]  # A request with a variable, and the arguments that fill it.
_TOKEN = re.compile(r"%[0-9A-Fa-f]{2}|([A-Za-z]+)|(\d+)")
# They stand for `{page}` and `{cursor}` while a request must still be valid JSON.
_PAGE, _CURSOR = "7305194628407", "7305194628408"
_OFFSET = re.compile(rf"(?:offset|skip|start|from)\w*\W{{1,3}}{_PAGE}", re.IGNORECASE)


def arguments_of(call: Call) -> Arguments | None:
    """Return the arguments that make this request, or None if none can."""
    arguments = {"url": call.url, **{f"header.{n}": v for n, v in call.headers.items()}}
    if call.body is None:
        return arguments
    if "json" in call.content_type:
        return arguments | {"json": call.body}
    fields = parse_qsl(call.body, keep_blank_values=True)
    is_form = "urlencoded" in call.content_type and len(dict(fields)) == len(fields) > 0
    return arguments | {f"form.{name}": value for name, value in fields} if is_form else None


def without_noise(call: Call, other: Call) -> Call:
    """Leave out what differs between the two and is no counter: times, nonces, signatures.

    A site that needs them then refuses the request now, and not when they have grown stale.
    """
    sent, others = Parameters(call), {p[:2]: p.value for p in Parameters(other).all}
    noise = [
        parameter._replace(value=None)
        for parameter in sent.all
        if is_the_time(str(parameter.value))
        or (
            others.get(parameter[:2], parameter.value) != parameter.value
            and not re.search(rf"^\d{{1,5}}$|{_PAGE}|{_CURSOR}", str(parameter.value))
        )
    ]
    headers = {name: v for name, v in call.headers.items() if other.headers.get(name) == v}
    call = sent.changed(*noise)
    return call._replace(url=call.url.removesuffix("?"), headers=headers)


def leads_to(first: Call, guess: Call, second: Call) -> bool:
    """Say whether all that a guess changes in the first request is as the browser changed it."""
    before, guessed, sent = (
        {p[:2]: str(p.value) for p in Parameters(call).all} for call in (first, guess, second)
    )
    is_same_path = guess.url.partition("?")[0] == second.url.partition("?")[0]
    changed = [name for name, value in guessed.items() if before.get(name) != value]
    return is_same_path and all(sent.get(name) == guessed[name] for name in changed)


def templates(first: Call, answer: Page, second: Call, rows: range) -> Iterator[Arguments]:
    """Yield ways to page, the likeliest first. The `answer` to `first` had these of the rows."""
    numbers = list(_numbered(first, second, rows))
    offsets = [way for way in numbers if ":" in way[1]["pages"]]
    counts = [way for way in numbers if way not in offsets]
    named, last_ids = _with_cursor(first, answer, second)
    # Where ids count from 1, the last row's id is also the offset. Only the name can tell.
    is_by_id = not any(_OFFSET.search(_text_of(call)) for call, _ in offsets)
    for call, paging in (*named, *(last_ids if is_by_id else ()), *offsets, *counts):
        if arguments := arguments_of(without_noise(call, first)):
            yield {name: _with_variables(v) for name, v in arguments.items()} | paging


def _with_variables(text: str) -> str:
    return text.replace(_PAGE, "{page}").replace(_CURSOR, "{cursor}")


def _numbered(first: Call, second: Call, rows: range) -> Iterator[_Way]:
    """Yield each number that counts the pages or the rows before the second, from 0 or from 1."""
    before, text = _numbers_in(_text_of(first)), _text_of(second)
    for name, number in _numbers_in(text).items():
        value = int(number[0])
        for step, passed in ((1, ceil(rows.stop / len(rows))), (len(rows), rows.stop)):
            is_step = name not in before or value - int(before[name][0]) == step
            if is_step and (start := value - passed) in (0, 1):
                marked = text[: number.start()] + _PAGE + text[number.end() :]
                yield _from_text(second, marked), {"pages": f"{start}-" + f":{step}" * (step > 1)}


def _numbers_in(text: str) -> dict[tuple[str, int], re.Match[str]]:
    """Return them by the word that each follows, be it in a path, a query or a body."""
    numbers, word, counts = {}, "", Counter[str]()
    for token in _TOKEN.finditer(text):
        word = token[1] or word
        if token[2] and len(token[2]) < len(_PAGE):
            counts[word] += 1
            numbers[word, counts[word]] = token
    return numbers


def _with_cursor(first: Call, answer: Page, second: Call) -> tuple[list[_Way], list[_Way]]:
    """Return the values of an answer that the next request has: its own, and its last row's."""
    root, text, earlier = json_of(answer), _text_of(second), _text_of(first)
    ways: tuple[list[_Way], list[_Way]] = [], []
    for path, value in leaves(root).items():
        selector = _selector_of(root, path) if type(value) in (str, int) and value else None
        # A bare number beside the rows may be their count, which only the first offset equals.
        if not selector or (isinstance(value, int) and not re.search(r"\[|next", selector, re.I)):
            continue
        spellings = (str(value), quote(str(value), safe=""), quote_plus(str(value)))
        for spelling in dict.fromkeys(map(re.escape, spellings)):
            pattern = re.compile(rf'(?:(?<=[="/: ])|(?<=%22)){spelling}(?=[&"/,}}\\)\n?]|%22|$)')
            if len(pattern.findall(text)) == 1 and not pattern.search(earlier):
                call = _from_text(second, pattern.sub(_CURSOR, text))
                ways["[" in selector].append((call, {"next": selector}))
                break
    return ways


def _selector_of(root: Any, path: tuple[str | int, ...]) -> str | None:
    """Of an array, only the last element can hold the cursor."""
    selector = ""
    for key in path:
        if isinstance(key, int) and key != len(root) - 1:
            return None
        name = key if re.fullmatch(r"[A-Za-z_]\w*", str(key), re.ASCII) else json.dumps(key)
        selector, root = selector + ("[-1]" if isinstance(key, int) else f".{name}"), root[key]
    return selector.lstrip(".")


def _text_of(call: Call) -> str:
    return f"{call.url}\n{call.body or ''}"


def _from_text(call: Call, text: str) -> Call:
    url, _, body = text.partition("\n")
    return call._replace(url=url, body=None if call.body is None else body)
