"""The text of an element, as a reader sees it."""

from typing import Any

from selectolax.lexbor import LexborNode

from crawler.extraction.css import Match, Part

_UNSEEN = {"script", "style", "template", "noscript", "-comment"}
_INLINE = {
    *("a", "abbr", "b", "bdi", "cite", "code", "del", "em", "font", "i", "ins", "kbd", "label"),
    *("mark", "q", "s", "small", "span", "strong", "sub", "sup", "time", "u", "var", "wbr"),
}


def text_of(match: Match, hidden: set[int]) -> Any:
    """Return a match's text with white space tidied, without the hidden nodes inside it."""
    if isinstance(match, Part):
        if isinstance(value := match.value, str):
            return value.strip()
        return int(value) if isinstance(value, float) and value.is_integer() else value
    first = match.first_child
    if first is None:
        return " ".join((match.comment_content or "").split())
    text = first.text_content
    if match.tag in _UNSEEN:
        return (text or "").strip()
    if text is None or first.next is not None:
        text = "".join([piece for piece, _ in pieces_of(match, hidden)])
    return " ".join(text.split())


def pieces_of(element: LexborNode, hidden: set[int]) -> list[tuple[str, LexborNode]]:
    """Return each text that is shown, with its node, and a space on both sides of a block."""
    pieces = []
    # A stack in place of recursion, because unclosed tags nest without limit.
    entered: list[tuple[LexborNode, bool]] = []
    node = element.first_child
    while node is not None or entered:
        if node is None:
            node, is_block = entered.pop()
            if is_block:
                pieces.append((" ", node))
        elif hidden and node.mem_id in hidden:
            pass
        elif (text := node.text_content) is not None:
            pieces.append((text, node))
        elif (tag := node.tag) not in _UNSEEN:
            if is_block := tag not in _INLINE:
                pieces.append((" ", node))
            entered.append((node, is_block))
            node = node.first_child
            continue
        node = node.next
    return pieces
