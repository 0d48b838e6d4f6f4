"""What in a row is no data: buttons, links that do something, and text that a person never sees."""

import re
from collections import Counter
from collections.abc import Mapping
from urllib.parse import unquote

from crawler.detection.elements import HEADINGS, Element
from crawler.detection.markup_names import words_in

_VERBS = """delete del remove rm destroy erase purge trash untrash discard drop clear cancel revoke
    logout logoff signout unsubscribe subscribe follow unfollow unwatch vote upvote downvote
    like unlike flag approve unapprove reject accept spam ban block unblock activate deactivate
    enable disable toggle publish unpublish restore revert rollback undo reset resetpassword restart
    duplicate clone add addtocart buy checkout cart basket wishlist compare mark move send confirm
    edit bearbeiten modifier editar
    löschen loeschen entfernen abmelden warenkorb kaufen supprimer effacer retirer deconnexion
    déconnexion panier ajouter acheter eliminar borrar quitar salir carrito añadir agregar comprar
    excluir apagar remover sair carrinho adicionar elimina cancella rimuovi esci carrello aggiungi
    verwijder verwijderen uitloggen winkelwagen usun usuń wyloguj koszyk smazat odstranit radera
    slett slet poista sil hapus xóa удалить выйти корзину купить видалити 删除 刪除 削除 삭제 حذف"""
_CHANGES = frozenset(_VERBS.split())
# As the text of a link, most of those verbs could be a status or a title. These are not.
_COMMAND = re.compile(
    r"\W*(?:(?:quick )?edit|delete|remove|trash|log ?out|add to \w+|buy now|bearbeiten|löschen"
    r"|modifier|supprimer|editar|eliminar|excluir|modifica|elimina|изменить|удалить|编辑|删除|削除)\W*",
    re.IGNORECASE,
)
SHOWS = re.compile(
    r"\b(?:view|show|open|more|details?|info|read|ansehen|anzeigen|mehr|voir|détails?|ver|más"
    r"|detalles?|detalhes|dettagli|bekijk|szczegóły|подробнее)\b|详情|詳細|查看",
    re.IGNORECASE,
)
_NONCE = re.compile(r"[?&;][\w-]*(?:nonce|[cx]srf|sesskey|authenticity|form_key)[\w-]*=", re.I)
_EDITOR = re.compile(r"(?:(?<!/)/|action=)edit(?:$|[/?&.#])")
_COMMAND_KEYS = {"action", "act", "do", "op", "cmd", "task", "mode", "method", "a", "func", "r"}
_NOT_GET = re.compile(r"confirm|^(?:data-)?hx-(?:post|put|patch|delete)$|^data-post$")
_LETTERS = re.compile(r"[^\W\d]")
_LONGEST_COMMAND = 3  # Words in a segment of a path. More are a title, as in /how-to-delete-a-file.

# Style sheets are not fetched, but these classes hide an element wherever they are used.
_UNSEEN = re.compile(
    r"hidden|hide|d-none|sr-only|(?:screen-?reader|show-for-sr|visually-?hidden).*"
    r"|material-(?:icons|symbols).*",
    re.IGNORECASE,
)
_SHOWN_WHEN_WIDE = re.compile(r"\bd-(?:sm|md|lg|xl)-|\b(?:sm|md|lg|xl):")
_WIDGETS = {"share", "sharing", "social", "tooltip", "pager", "pagination", "jump", "dropdown"}
_WIDGETS |= {"popupbody"}
_LONGEST_WIDGET = 150  # Characters.


def may_change_something(url: str, text: str = "") -> bool:
    """Say whether a URL looks like a command. A word of the link's own `text` may be a title's."""
    path, _, query = unquote(url).partition("#")[0].partition("?")
    segments = re.sub(r"^\w+://[^/]*", "", path).split("/")
    for key, _, value in (pair.partition("=") for pair in re.split("[&;]", query)):
        segments += [key, *(value.split("/") if key.lower() in _COMMAND_KEYS | {"route"} else ())]
    title = set(_words(text))
    for words in map(_words, segments):
        is_title = len(words) > _LONGEST_COMMAND or (len(words) > 1 and title.issuperset(words))
        if not is_title and not _CHANGES.isdisjoint((*words, "".join(words))):
            return True
    return bool(_NONCE.search(url)) or opens_editor(url)


def opens_editor(url: str) -> bool:
    """An editor may lock its record. A wiki links a page that is yet to be written to one."""
    return bool(_EDITOR.search(url))


def sends_command(attributes: Mapping[str, str | None]) -> bool:
    """Say whether a link asks before it acts, or has a script send it by another method."""
    methods = (value or "" for name, value in attributes.items() if name.endswith("method"))
    return (
        any(method.lower() != "get" for method in methods)
        or any(map(_NOT_GET.search, attributes))
        or "confirm" in (attributes.get("onclick") or "").lower()
    )


def is_unseen(element: Element) -> bool:
    names = element.attributes.get("class") or ""
    return any(map(_UNSEEN.fullmatch, names.split())) and not _SHOWN_WHEN_WIDE.search(names)


def mute_controls(records: list[list[Element]], passed_over: set[int]) -> None:
    """Mark the controls in each record as hidden, and take their targets from command links.

    `passed_over` holds the nodes that extraction leaves out of a text anyway.
    """
    inner = [[e for part in record for e in part.walk() if e is not part] for record in records]
    captions = Counter(
        text for found in inner for text in {e.text for e in found if e.tag in ("a", "button")}
    )
    for record, elements in zip(records, inner, strict=True):
        has_plain_link = any(e.link and not may_change_something(e.link, e.text) for e in elements)
        for element in elements:
            if element.tag in ("td", "th") or not element.has_content:
                continue
            repeats = captions[element.text] if element.tag in ("a", "button") else 0
            is_caption = repeats > 1 or repeats == len(records)
            if (
                (is_unseen(element) and element.size < sum(part.size for part in record))
                or _is_widget(element)
                or (element.tag == "button" and repeats == len(records))
                or (is_caption and _COMMAND.fullmatch(element.text))
            ):
                element.mute(record, is_read=element.node.mem_id not in passed_over)
            elif element.link and (is_caption or not _LETTERS.search(element.text)):
                # A row's only link stays, as /buy/123 may well be the page of a house.
                is_suspect = has_plain_link and may_change_something(element.link)
                if is_suspect or sends_command(element.attributes) or _NONCE.search(element.link):
                    element.link = ""


def _is_widget(element: Element) -> bool:
    """Buttons to share, a thread's own pager, a menu, or a bar of actions beside a row's link."""
    if not element.classes or element.size > _LONGEST_WIDGET or element.tag in HEADINGS:
        return False
    words = {word for name in element.classes for word in words_in(name)}
    if "actions" in words and element.parent and element.parent.links > element.links:
        own_texts = (e for e in element.walk() if e.tag not in ("a", "button") and not e.children)
        return element.linked_size > 0 and not any(
            char.isdigit() for e in own_texts for char in e.text
        )
    return not _WIDGETS.isdisjoint(words)


def _words(text: str) -> list[str]:
    text = re.sub(r"\.\w{2,4}$", "", re.sub("(?<=[a-z])(?=[A-Z])", " ", text))
    return re.findall(r"[^\W\d_]+", text.lower())
