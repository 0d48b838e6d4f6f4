"""What kind of file a link and its answer are, and whether the answer is a file at all."""

import re
from email.message import Message
from urllib.parse import unquote, urlsplit

from scrapy.responsetypes import responsetypes
from scrapy.utils.python import binary_is_text

from crawler.fetched import Fetched

_TYPES = responsetypes.mimetypes  # Scrapy's table, which is the same on every machine.
_NAME = re.compile(r"(.*?)((?:\.tar)?\.(?!\d+$)[a-z0-9]{1,8})?", re.ASCII | re.I | re.DOTALL)
_SCRIPTS = (".php", ".asp", ".aspx", ".ashx", ".jsp", ".cgi", ".cfm", ".do", ".pl")
_PAGES = (".html", ".htm", ".xhtml")
_MAY_BE_HTML = (*_PAGES, ".xls", ".doc")  # As many an export for Office is.
_TABLES = (".csv", ".tsv", ".xls")
_HTML = re.compile(
    rb"(?:\xef\xbb\xbf)?(?:\s|<\?xml[^>]*>|<!--.*?-->)*+"
    rb"<(?:!doctype html|html|head|body|meta|title|script|h1|div|p)[\s>]",
    re.IGNORECASE | re.DOTALL,
)
_NEVER_TEXT = re.compile(r"image/(?!svg)|audio/|video/|application/(?:pdf|zip|vnd\.openxml)")


def name_of(link: str, fetched: Fetched) -> tuple[str, str]:
    """Return the stem and extension: the link's, or else the server's, or else a redirect's."""
    stem, extension = _name_in(link)
    if _is_known(extension):
        return stem, extension
    headers = Message()
    headers["Content-Disposition"] = _header(fetched, "Content-Disposition")
    if (stated := _split(headers.get_filename("")))[1]:
        return stated
    kind = _declared_kind(fetched)
    by_kind = None if kind == "application/octet-stream" else _TYPES.guess_extension(kind, False)
    return stem, _split(by_kind or "")[1] or _name_in(fetched.url)[1] or extension or ".bin"


def why_no_file(link: str, fetched: Fetched) -> str | None:
    """Say so if the server has sent an error or a login page in the file's place."""
    start, kind = fetched.body[:4096], _declared_kind(fetched)
    if not start or fetched.status == 202:
        return f"The server answered {fetched.status} with no file."
    extension = name_of(link, fetched)[1].lower()
    is_page_wanted = urlsplit(link).path.lower().endswith(_PAGES) or (
        extension in _MAY_BE_HTML
        and (kind != "text/html" or "Content-Disposition" in fetched.headers)
    )
    is_page = _HTML.match(start) or (extension in _PAGES and _is_text(start))
    if is_page and not is_page_wanted:
        return "The server sent a web page in place of the file: perhaps an error or a login."
    is_text = kind.startswith("text/") or kind.endswith(("json", "/xml"))
    expected = _TYPES.guess_type(f"file{extension}", False)[0] or ""
    is_json_for_table = kind.endswith("json") and extension in _TABLES and start.startswith(b"{")
    if is_json_for_table or (is_text and _NEVER_TEXT.match(expected) and _is_text(start)):
        said = start[:100].decode(errors="replace")
        return f"The server sent text in place of the {extension} file: {said!r}."
    return None


def is_plain_text(fetched: Fetched) -> bool:
    """Say whether a word in the file can be replaced without harm to the rest."""
    return _is_text(fetched.body[:4096]) and b"\0" not in fetched.body


def _name_in(url: str) -> tuple[str, str]:
    return _split(unquote(urlsplit(url).path.rstrip("/").rpartition("/")[2]))


def _split(name: str) -> tuple[str, str]:
    parts = _NAME.fullmatch(name[-300:])
    assert parts
    stem, extension = parts.groups("")
    return stem, "" if extension.lower() in _SCRIPTS else extension


def _is_text(start: bytes) -> bool:
    return binary_is_text(start) and b"%PDF" not in start


def _is_known(extension: str) -> bool:
    return any(_TYPES.guess_type(f"file{extension}", False))


def _declared_kind(fetched: Fetched) -> str:
    return _header(fetched, "Content-Type").partition(";")[0].strip().lower()


def _header(fetched: Fetched, name: str) -> str:
    return (fetched.headers.get(name) or b"").decode(errors="replace")
