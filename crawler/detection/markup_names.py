"""Which classes and ids a selector can rely on, and which of them say what an element holds."""

import re
from functools import lru_cache

_PLAIN = re.compile(r"[A-Za-z_][A-Za-z0-9_-]*")
_STATE = re.compile(
    r"(?:^|[-_])(?:odd|even|first|last|active|current|selected|open|alt|hover|loaded|lazy\w*)\d?$"
    r"|^(?:is|has|no|ng|type|tag|category|status|format|product_cat|product_tag)[-_]"
    r"(?!name|title|link|list|item|label)"
    r"|^(?:clearfix|clear|cf|instock|outofstock|sticky|(?:row|bg)\d)$",
    re.IGNORECASE,
)
_GENERATED = re.compile(
    r"^(?:css|sc|jsx|svelte|astro|emotion|styled)-|\d{3}|\d[A-Za-z]+\d|[a-z]\d[a-z]|^_+[\dA-Z]"
    r"|__(?=\w{0,4}[A-Z\d])(?![a-z]*[A-Z][a-z]{3})[\w-]{5,6}$"
    r"|^(?![A-Za-z][a-z]+[A-Z][a-z]{2})(?=.+[A-Z])(?=.*[a-z])[A-Za-z]{5,7}$"
)
_LOOKS = re.compile(
    r"^(?:(?:col|span|grid|gap|[mp][trblxyse]?|[wh]|size|order|offset)-?(?:\w\w-)?(?:\d+|auto|full)"
    r"|(?:d|bg|fs|fw|fa|font|text|align|justify|items|float|pull|flex|border|rounded|shadow|btn"
    r"|leading|tracking|space|min|max|hidden|visible|overflow|icon|glyphicon|w3|uk|pure)-.*"
    r"|col-(?:xs|sm|md|lg|xl).*|(?:small|medium|large)-\d+|col|columns?|row-?|flex|grid|block|inline"
    r"|left|right|center|bold|small|large|relative|absolute|border|rounded|shadow|truncate|btn"
    r"|align(?:left|right|center|none)|container|wrap|wrapper|inner|nowrap|fa|icon|table|table-\w+|img-\w+|\w\w?\d*)$",
    re.IGNORECASE,
)
ICON = re.compile(  # As icon fonts name their pictures, and not their styles or sizes.
    r"(?<![\w-])(?:fa|bi|ti|ri|la|mdi|glyphicon|icon|lucide|octicon)-"
    r"(?!(?:solid|regular|light|thin|brands|duotone|small|large|left|right)\b)([a-z]{3}[a-z-]*)"
)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


@lru_cache(maxsize=4096)
def lasting_classes(attribute: str) -> tuple[str, ...]:
    """Return the classes that do not depend on a row's place or state, the most telling first."""
    names = dict.fromkeys(attribute.split())
    lasting = (name for name in names if _PLAIN.fullmatch(name) and not _STATE.search(name))
    return tuple(sorted(lasting, key=frailty))


@lru_cache(maxsize=4096)
def frailty(name: str) -> int:
    """Return 0 for a name with a meaning, 1 for one that gives a look, 2 for a generated one."""
    if _GENERATED.search(name) or _is_scrambled(name) or not _PLAIN.fullmatch(name):
        return 2
    if _LOOKS.match(name):
        return 1
    return 2 if re.search(r"[-_]\d+$", name) else 0


def _is_scrambled(name: str) -> bool:
    """A hash changes case every letter or two. Words in camel case do not."""
    for piece in re.split("[-_]+", name):
        words = _WORD.findall(piece)
        if len(words) > 2 and sum(map(len, words)) < 3 * len(words):
            return True
    return False


@lru_cache(maxsize=4096)
def words_in(name: str) -> tuple[str, ...]:
    """Split `productCard__old-price` into its words."""
    return tuple(word.lower() for word in _WORD.findall(name))
