"""The ways in which an API names its next page without a link."""

import html
import json
import re
from typing import Any

from crawler.common.calls import Call
from crawler.detection.paging import headers
from crawler.detection.paging.answers import Answer, Fact, first_row_at, whole_number
from crawler.detection.paging.parameters import JSON, Parameter, Parameters
from crawler.extraction.page import Page

_TOKEN = re.compile(r"<((?:\w+:)?resumptionToken)\b[^<>]*(?<!/)>(?:<!\[CDATA\[(.*?)\]\]>|([^<]*))<")
_OAI_ARGUMENTS = ("metadataPrefix", "set", "from", "until")

_CURSOR_WORDS = "cursor|cursormark|token|marker|bookmark|continuation(?:token)?"
NEXT_CURSOR = re.compile(rf"next(?:page)?(?:{_CURSOR_WORDS}|id|key)?|endcursor")
_BARE_CURSOR = re.compile("cursor|after|bookmark|continuation(?:token)?|offset|lastevaluatedkey")
_CURSOR_PARAMETER = re.compile(
    r"(?:page|next|nextpage|start|pagination|starting)?(?:cursor|cursormark|marker|after)"
    r"|(?:page|next|nextpage|pagination|continuation)token|continuation|bookmark|next"
)
_AFTER_PARAMETER = re.compile("startingafter|after(?:id)?|sinceid|lastid")
_OFFSET_PARAMETER = re.compile(
    r"(?:page|result)?offset|skip|start(?:at|index|row)?|from|idisplaystart"
)
_PAGE_PARAMETER = re.compile(r"(?:current)?page(?:number|num|no|index)?|p|pg|pagina|seite")
_SIZE_PARAMETER = re.compile(r"\w*perpage|(?:page)?(?:size|limit)|length|rows|maxresults|top|take")
_A_PAGE = 10  # An answer with fewer rows, and no stated size, is likely all there is.
# The offset's parameter, by the name of the page size's.
_BY_SIZE = {"limit": "offset", "rows": "start", "top": "$skip", "take": "skip", "length": "start"}


def resumption_token(page: Page, asked: Call, _: object) -> Call | None:
    """OAI-PMH: the token stands for all of the first request's arguments but the verb."""
    found = _TOKEN.search(page.text) if "resumptionToken" in page.text else None
    if not found or not (token := (found[2] or html.unescape(found[3] or "")).strip()):
        return None
    sent = Parameters(asked)
    changes = {**dict.fromkeys(_OAI_ARGUMENTS), "resumptionToken": token}
    return sent.changed(*(sent.place_for(n)._replace(value=v) for n, v in changes.items()))


def continue_object(page: Page, asked: Call, answer: Answer) -> Call | None:
    """MediaWiki: the object's keys are the next request's, in place of the previous object's."""
    found = answer.root.get("continue") if isinstance(answer.root, dict) else None
    return continued(asked, found) if isinstance(found, dict) and found else None


def continued(asked: Call, values: dict[str, Any]) -> Call:
    sent = Parameters(asked)
    # Only a request that has `continue` has earlier keys. In the first, they are the user's own.
    is_later = any(parameter.path == ("continue",) and parameter.value for parameter in sent.all)
    earlier = [p.path[0] for p in sent.all if is_later and p.key.endswith(("continue", "offset"))]
    changes = {**dict.fromkeys(earlier), **values}
    return sent.changed(*(sent.place_for(n)._replace(value=v) for n, v in changes.items()))


def page_info(page: Page, asked: Call, answer: Answer) -> Call | None:
    """GraphQL: the list's field takes `endCursor` as its argument `after`."""
    sent = Parameters(asked)
    cursor = next((f.value for f in answer.facts if f.name == "endCursor"), None)
    query = sent.place_for("query")
    if not (cursor and isinstance(query.value, str) and answer.has_more is not False):
        return None
    field = re.escape(answer.path.rpartition(".")[0].rpartition(".")[2])
    found = re.search(rf"\b{field}\s*(?::\s*\w+\s*)?(?:\(([^()]*)\)|(?=\{{))", query.value)
    if not (field and found):
        return None
    after = re.search(r'\bafter\s*:\s*(?:\$(\w+)|null|"(?:\\.|[^"\\])*")', found[1] or "")
    if after and after[1] and query.place == JSON:
        return sent.changed(Parameter(JSON, ("variables", after[1]), cursor))
    if after and after[1]:
        variables = sent.place_for("variables")
        try:
            values = {**json.loads(variables.value or "{}"), after[1]: cursor}
        except (ValueError, TypeError):
            return None
        return sent.changed(variables._replace(value=json.dumps(values)))
    others = (found[1] or "").replace(after[0], "") if after else found[1] or ""
    name = found[0].partition("(")[0]
    call = f"{name}({others.strip(', ')} after: {json.dumps(cursor)})"
    text = query.value[: found.start()] + call + query.value[found.end() :]
    return sent.changed(query._replace(value=text))


def search_after(page: Page, asked: Call, answer: Answer) -> Call | None:
    """Elasticsearch: a sorted search goes on from the last hit's sort values."""
    sent, last = Parameters(asked), answer.rows[-1] if answer.rows else None
    if not (sent.json and isinstance(last, dict) and isinstance(last.get("sort"), list)):
        return None
    size = whole_number(sent.json.get("size")) or 0
    is_first_of_more = answer.total and "search_after" not in sent.json
    is_last = (len(answer.rows) < size and not is_first_of_more) or len(answer.rows) == answer.total
    if "from" in sent.json or is_last:
        return None
    changes = [Parameter(JSON, ("search_after",), last["sort"])]
    if isinstance(answer.root, dict) and (point_in_time := answer.root.get("pit_id")):
        changes.append(Parameter(JSON, ("pit", "id"), point_in_time))
    return sent.changed(*changes)


def cursor(page: Page, asked: Call, answer: Answer) -> Call | None:
    """A token for the next page, under a name that the request has or the answer suggests."""
    sent = Parameters(asked)
    if not (fact := cursor_in(answer)) or not (parameter := _taker_of(fact, sent, answer)):
        return None
    # Some servers end by repeating the cursor. Others keep one cursor for a whole scroll.
    is_same = str(parameter.value) == str(fact.value)
    if is_same and not (answer.rows and fact.key.startswith("next")):
        return None
    return sent.changed(parameter._replace(value=fact.value))


def cursor_in(answer: Answer) -> Fact | None:
    if answer.has_more is False or len(answer.rows) == answer.total:
        return None
    named = (f for f in answer.named(NEXT_CURSOR) if type(f.value) in (str, int))
    is_token = (f for f in answer.named(_BARE_CURSOR) if type(f.value) in (str, dict))
    bare = (f for f in is_token if f.key != "offset" or whole_number(f.value) is None)
    offsets = answer.named(re.compile("next(?:offset|start)"))
    return next(
        (f for f in (*named, *offsets, *bare) if f.value not in ("", "0", 0, -1, None, {})), None
    )


def _taker_of(fact: Fact, sent: Parameters, answer: Answer) -> Parameter | None:
    """Return the parameter that takes a cursor."""
    stem = re.sub("^next[-_]?", "", fact.name, flags=re.IGNORECASE)
    stem = stem[:1].lower() + stem[1:] if fact.name[0].islower() else fact.name
    own = (p for p in sent.all if p.path[-1] in (fact.name, stem) and p.key != "token")
    is_count = whole_number(fact.value) is not None and fact.key in ("next", "nextpage")
    kinds = (_PAGE_PARAMETER, _OFFSET_PARAMETER) if is_count else ()
    known = (p for keys in (*kinds, _CURSOR_PARAMETER) for p in sent.named(keys))
    if parameter := next(own, None) or next(known, None):
        return parameter
    holder = answer.root if isinstance(answer.root, dict) else {}
    if fact.key == "lastevaluatedkey":  # DynamoDB.
        stem = "ExclusiveStartKey"
    elif fact.key == "nextcursor" and holder.get("object") == "list":  # Notion.
        stem = "start_cursor"
    elif fact.key in ("nexttoken", "endcursor"):  # A bare `token` would be a key to the API.
        stem = fact.name if fact.key == "nexttoken" else "after"
    elif fact.key == "next" and is_count:
        stem = {2: "page", len(answer.rows): "offset"}.get(int(fact.value), "")
    return sent.place_for(stem) if stem else None


def counted(page: Page, asked: Call, answer: Answer) -> Call | None:
    """An offset or a page's number that the request has, or else that the answer gives."""
    sent, count = Parameters(asked), _Count(page, answer)
    if not answer.rows or answer.has_more is False or (answer.has_no_next and not answer.has_more):
        return None
    number, offset = _numeric(sent, _PAGE_PARAMETER), _numeric(sent, _OFFSET_PARAMETER)
    if offset and not count.is_offset(offset, number):
        offset = None
    size = _numeric(sent, _SIZE_PARAMETER)
    if not (number or offset):
        is_filled = size and int(size.value) == len(answer.rows) >= _A_PAGE
        number, offset = count.unsent(sent, size) if count.is_stated or is_filled else (None, None)
    if not (number or offset) or not count.goes_on(number, offset, size):
        return None
    steps = ((number, 1), (offset, len(answer.rows)))
    return sent.changed(*(_advanced(parameter, step) for parameter, step in steps if parameter))


def size_asked(asked: Call) -> int:
    """Return how many rows a request asks for, or 0."""
    size = _numeric(Parameters(asked), _SIZE_PARAMETER)
    return int(size.value) if size else 0


def last_id(page: Page, asked: Call, answer: Answer) -> Call | None:
    """Stripe: `has_more`, and the next page starts after the last row's id."""
    sent, last = Parameters(asked), answer.rows[-1] if answer.rows else None
    if not answer.has_more or last is None:
        return None
    stated = next((f.value for f in answer.facts if f.key == "lastid"), None)
    value = stated or (last.get("id") if isinstance(last, dict) else None)
    if value is None or any(
        parameter.key.endswith(("perpage", "pagesize")) for parameter in sent.all
    ):
        return sent.changed(sent.place_for("page")._replace(value=2))  # As at Stack Exchange.
    usual = sent.place_for("after" if stated else "starting_after")
    return sent.changed(next(sent.named(_AFTER_PARAMETER), usual)._replace(value=value))


class _Count:
    """How long an answer and its headers say that the list is."""

    def __init__(self, page: Page, answer: Answer) -> None:
        self._answer, self._rows = answer, len(answer.rows)
        self._range_start, in_range = headers.content_range(page)
        self._total = answer.total or headers.number(page, headers.TOTAL) or in_range
        self._last_page = answer.last_page or headers.number(page, headers.LAST_PAGE)
        self._is_open = answer.has_more or answer.path.endswith("hits.hits")
        is_full_page = (answer.page or answer.offset) and self._rows >= (answer.size or _A_PAGE)
        self.is_stated = bool(self._total or self._last_page or self._is_open or is_full_page)

    def is_offset(self, offset: Parameter, number: Parameter | None) -> bool:
        """`start` and `from` may as well be a year or a price."""
        value = int(offset.value)
        if number:
            return value == (int(number.value) - 1) * self._rows
        is_stated = self._answer.offset and self._answer.offset.value == value
        is_unsure = offset.key in ("start", "from") and value > 1 and not is_stated
        return not is_unsure or self._is_open or value < (self._total or 0)

    def unsent(
        self, sent: Parameters, size: Parameter | None
    ) -> tuple[Parameter | None, Parameter | None]:
        """Return the number or the offset that a first request has left out."""
        answer, keys = self._answer, {fact.key for fact in self._answer.facts}
        if answer.offset:
            return None, sent.place_for(answer.offset.name)._replace(value=answer.offset.value)
        if answer.page or self._last_page:
            is_own = answer.page and answer.page.key.startswith("page")
            parameter = sent.place_for(answer.page.name if answer.page and is_own else "page")
            return parameter._replace(value=answer.page.value if answer.page else 1), None
        name = None
        if answer.path.endswith("hits.hits"):  # Elasticsearch.
            name = None if sent.json and "search_after" in sent.json else "from"
        elif keys & {"recordstotal", "recordsfiltered"}:  # DataTables.
            name = "start"
        elif "exceededtransferlimit" in keys:  # ArcGIS.
            name = "resultOffset"
        elif self._range_start is not None:
            name = "offset"
        elif size and not answer.has_more:
            if size.key not in _BY_SIZE:
                return sent.place_for("page")._replace(value=1), None
            name = _BY_SIZE[size.key]
            name = f"${name}" if size.path[-1] == "$limit" else name
        return None, sent.place_for(name)._replace(value=0) if name else None

    def goes_on(
        self, number: Parameter | None, offset: Parameter | None, size: Parameter | None
    ) -> bool:
        answer, rows = self._answer, self._rows
        if answer.has_more:
            return True
        if offset and self._total:
            return first_row_at(int(offset.value), rows) + rows <= self._total
        pages = int(number.value) + 1 - answer.first_page if number else 0
        if number and answer.page and not answer.first_page:  # Requests may yet count from 1.
            pages = min(pages, answer.page.value + 1)
        if number and self._last_page:
            return max(pages, 1) < self._last_page
        # A server may cap the size that was asked for, but does so at a round number. A bare array
        # has no way to tell of a cap, so only the next page can.
        asked = int(size.value) if size else 0
        is_rest = rows < asked and rows % 5 != 0 and not isinstance(answer.root, list)
        is_short = rows < (answer.size or 0) or is_rest
        if not self._total:
            return not is_short
        is_rest = (pages - 1) * (answer.size or asked) + rows == self._total
        return max(pages, 1) * rows < self._total and not is_rest


def _numeric(sent: Parameters, keys: re.Pattern[str]) -> Parameter | None:
    """Within a search's own `range`, a `from` is no offset."""
    found = (p for p in sent.named(keys) if len(p.path) == 1 or p.key not in ("from", "start"))
    return next((p for p in found if whole_number(p.value) is not None), None)


def _advanced(parameter: Parameter, step: int) -> Parameter:
    return parameter._replace(value=type(parameter.value)(int(parameter.value) + step))
