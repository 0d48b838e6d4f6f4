"""Picks the form that the user means, and fills it with their values."""

import re
from collections.abc import Sequence

from selectolax.lexbor import LexborNode

from crawler.common.calls import ENVIRONMENT, Call
from crawler.extraction.html_document import HtmlDocument
from crawler.extraction.page import Page
from crawler.extraction.selectors import Selector
from crawler.extraction.text import text_of
from crawler.forms import FormError
from crawler.forms.form import Form, FormField, Typed, Values, find_forms, form_of, postback_of

_SEARCHES = re.compile(
    r"search|find|filter|query|such|recherche|cherche|busca|cerca|zoek|s[öø]k|szukaj|hled"
    r"|поиск|найти|検索|搜索|查询|查詢|검색"
)
_DOES_ELSE = re.compile(
    r"newsletter|subscri|abonn|sign.?(?:up|in|out)|log.?(?:in|on|out)|contact.?(?:us|form)"
    r"|(?<![a-z])(?:register$|comment|feedback|delete|remove|save|reset|clear|cancel)(?![a-z])"
)
_YES, _NO = ("on", "true", "yes", "1"), ("", "off", "false", "no", "0")
_MOST_LISTED = 40


def submit(page: Page, which: str, values: Values) -> Call:
    """`which` is "auto", or a selector of the form or of its button. Raises FormError."""
    if which == "auto":
        return fill(_search_form(page, values), values)
    selector, document = Selector.parse("submit", which), page.parse()
    tree = document.tree if isinstance(document, HtmlDocument) else None
    for node in tree.select(selector, [tree.root])[0] if tree else ():
        if isinstance(node, LexborNode) and (form := form_of(page, node.css_first("form") or node)):
            is_button = postback_of(node) or node.mem_id in {b.mem_id for b in form.buttons}
            return fill(form, values, node if is_button else None)
    raise FormError(f"submit: {which!r} selects no form and no button. {_forms_on(page)}")


def fill(form: Form, values: Values, button: LexborNode | None = None) -> Call:
    """A value for a button's name presses that button."""
    filled = {}
    for name, given in values.items():
        if name in form.fields:
            filled[name] = _accepted(form.fields[name], given)
        else:
            button = _button_named(form, name, given)
    return form.send(filled, button or _likeliest_button(form, values))


def missing_from(form: Form, values: Values) -> set[str]:
    return values.keys() - form.fields.keys() - {b.attributes.get("name") for b in form.buttons}


def _search_form(page: Page, values: Values) -> Form:
    def fitness(form: Form) -> tuple[int, bool, bool, int]:
        shown = sum(field.kind != "hidden" for field in form.fields.values())
        is_search = bool(_SEARCHES.search(_words_of(form, values)))
        # A site's header often has a small search box, with a field of the same name.
        return (
            -len(missing_from(form, values)),
            not _does_else(form, values),
            shown > 1 and is_search,
            shown,
        )

    if not (forms := find_forms(page)):
        raise FormError("The page has no form. If a script makes it, try render=auto.")
    best = max(forms, key=fitness)
    if _does_else(best, values) and not missing_from(best, values):
        raise FormError(
            f"The form {best.selector} does not look like a search, so it was not sent. To send "
            f"it all the same, name it with submit=SELECTOR. {_forms_on(page)}"
        )
    return best


def _does_else(form: Form, values: Values) -> bool:
    """Say whether sending it would sign someone up or in, or post a message."""
    words = _words_of(form, values).split("\n")
    if any(map(_SEARCHES.search, words)):
        return False
    kinds = {field.kind for field in form.fields.values()} - {"hidden", "checkbox"}
    is_personal = bool(kinds & {"password", "textarea", "file"}) or kinds == {"email"}
    return form.method == "POST" and (is_personal or any(map(_DOES_ELSE.search, words)))


def _words_of(form: Form, values: Values) -> str:
    button = _likeliest_button(form, values)
    names = (form.node.attributes.get(name) for name in ("id", "class", "name", "role", "action"))
    return "\n".join([*filter(None, names), _label_of(button) if button else ""]).lower()


def _label_of(button: LexborNode) -> str:
    names = (button.attributes.get(name) for name in ("value", "name", "id", "alt", "aria-label"))
    return " ".join([text_of(button, set()), *filter(None, names)]).lower()


def _likeliest_button(form: Form, values: Values) -> LexborNode | None:
    """One form may span the whole page, so the first button need not belong to these fields."""
    links = [node for node in form.node.css("a, [type=button]") if postback_of(node)]
    buttons = [*form.buttons, *(link for link in links if _SEARCHES.search(_label_of(link)))]
    places = {node.mem_id: place for place, node in enumerate(form.controls)}
    filled = [places[n.mem_id] for n in form.controls if n.attributes.get("name") in values]

    def fitness(button: LexborNode) -> tuple[bool, bool, bool]:
        label = _label_of(button)
        follows = places.get(button.mem_id, len(places)) > max(filled, default=-1)
        is_sign_in = any(form.fields[n].kind == "password" for n in values if n in form.fields)
        if is_sign_in:
            return follows, False, False
        return not _DOES_ELSE.search(label), follows, bool(_SEARCHES.search(label))

    return max(buttons, key=fitness, default=None)


def _button_named(form: Form, name: str, given: Sequence[str]) -> LexborNode:
    named = [button for button in form.buttons if button.attributes.get("name") == name]
    if not named:
        raise FormError(f"The form {form.selector} has no field {name!r}. {_fields_of(form)}")
    for button in named:
        if {button.attributes.get("value") or "", text_of(button, set())} & set(given):
            return button
    offered = _listed([button.attributes.get("value") or "" for button in named])
    raise FormError(f"No button {name!r} has the value {_listed(given)}. There is {offered}.")


def _accepted(field: FormField, given: Sequence[str]) -> list[str]:
    if len(given) > 1 and field.kind in ("select", "radio"):
        raise FormError(f"The field {field.name!r} takes one value, but {len(given)} were given.")
    if not field.options:
        return list(map(Typed, given))
    is_switch = field.kind == "checkbox" and len(field.options) == 1
    if is_switch and len(given) == 1 and given[0] != field.options[0].value:
        if given[0].lower() in _YES:
            return [field.options[0].value]
        if given[0].lower() in _NO:  # What remains is a hidden twin, if it has one.
            return [value for value in field.defaults if value != field.options[0].value]
    return [_option(field, value) for value in given]


def _option(field: FormField, wanted: str) -> str:
    if ENVIRONMENT.search(wanted):
        return Typed(wanted)
    label = " ".join(wanted.split()).casefold()
    found = [option for option in field.options if option.value == wanted]
    found += [o for o in field.options if label in (o.label.casefold(), o.value.casefold())]
    if found:
        return found[0].value
    shown = [
        o.value if o.label in ("", o.value) else f"{o.value} ({o.label})" for o in field.options
    ]
    raise FormError(f"The field {field.name!r} has no option {wanted!r}. It has {_listed(shown)}.")


def _fields_of(form: Form) -> str:
    fields = sorted(form.fields.values(), key=lambda field: field.kind == "hidden")
    return f"It has {_listed([field.name for field in fields]) or 'none'}."


def _forms_on(page: Page) -> str:
    return f"The page's forms: {_listed([form.selector for form in find_forms(page)]) or 'none'}."


def _listed(texts: Sequence[str]) -> str:
    rest = f", and {len(texts) - _MOST_LISTED} more" if len(texts) > _MOST_LISTED else ""
    return ", ".join(f"{text!r:.80}" for text in texts[:_MOST_LISTED]) + rest
