"""What a link's text, title or class says about where it leads."""

import html
import re
import unicodedata
from enum import IntEnum, auto
from functools import lru_cache

_LONGEST_LABEL = 70
GAPS = ("...", "…")  # What a pager shows in place of the numbers that it leaves out.


class Says(IntEnum):
    """Where a link's labels disagree, the greatest counts."""

    NOTHING = 0
    DOUBLE_ARROW = auto()  # Often the last page.
    ARROW = auto()
    MORE = auto()
    NEXT = auto()  # Of a list, or of something else.
    ELSEWHERE = auto()  # The previous, first or last page, or the next article.
    NEXT_PAGE = auto()  # Leaves no doubt: "Next page", "Next 20", "Older posts".


def any_of(words: str) -> str:
    """Return a pattern for words that are split by spaces. `_` is a space within one."""
    return "(?:" + plain(words).replace(" ", "|").replace("_", " ?") + ")"


def plain(text: str) -> str:
    """Return the text in small letters, and without accents."""
    text = " ".join(text.lower().split())
    return text if text.isascii() else _ACCENTS.sub("", unicodedata.normalize("NFKD", text))


_ACCENTS = re.compile("[\u0300-\u036f\u064b-\u0652\u200b-\u200f\ufe0f]")
_NEXT = any_of(
    r"next forward weiter vor vorwärts nächste[rs]? suivante?s? suiv siguientes? sig próxim[oa]s? "
    r"seguintes? avançar adelante successiv[aoie] succ avanti prossim[aoie] seguente següent "
    r"volgende verder nästa neste næste næsta seuraava[at]? następn[aey] dalej další ďalšia ďalej "
    r"ďalšie nasledujúca následující következő tovább următoa?r(?:ea|ul)? înainte sljedeć[ai] "
    r"sledeć[ai] naslednja naprej järgmine nākamā kitas sonraki ileri berikutnya selanjutnya "
    r"seterusnya lanjut tiếp(?:_theo)? kế_tiếp sau susunod след(?:ующ\w+|ваща\w*|ећа)? далее "
    r"дальше вперед наступн\w+ далі напред επόμεν\w+ التالية? بعدی? اگلا הבא अगला अगले आगे "
    r"পরবর্তী পরের ถัดไป ต่อไป 다음(?:으로)? 次[へのに]? つぎへ 下一? 后一? 後一? navigate_next"
)
PAGE = any_of(
    r"pages? pg seiten? páginas? pág pagin[ae] sida side sivu stron[aęy] stran(?:a|ka|ica)? oldal "
    r"sayfa halaman trang страниц\w* стр сторінк\w+ σελίδα الصفحة صفحة صفحه עמוד ה?דף पृष्ठ पेज পাতা "
    r"หน้า 페이지 ページ[へに]? [页頁]面?"
)
_ROWS = any_of(
    r"results? items records entries posts products listings articles set ergebnisse einträge "
    r"beiträge résultats resultados 件へ?"
)
_PAGE = f"(?:{PAGE}|{_ROWS})"
_FILLER = any_of(
    r"go goto to the of show view see load zur zu die aller à a la ir para vai alla naar de "
    r"перейти на к ke 前往 跳至 到 を?表示 を?見る 진행 로 이동 보기 に?進む"
)
_OLDER = any_of(
    r"older earlier ältere (?:plus_)?anciens? (?:más_|mais_)?anti(?:gu|g)[oa]s (?:più_)?vecchi "
    r"meno_recenti oudere äldre ældre eldre vanhemmat starsze starší régebbi (?:daha_)?eski "
    r"(?:lebih_)?lama cũ_hơn старые ранее раньше старіші παλαιότερ\w+ أقدم 古い 過去の 以前の "
    r"[较較][旧舊早]的? 更早的? 早期"
)
_POSTS = any_of(
    r"\w*posts?\w* entries stories news articles? beiträge artikel einträge messages entradas "
    r"publicaciones artículos articoli berichten inlägg indlæg innlegg wpisy příspěvky yazılar "
    r"bài_đăng записи сообщения 投稿 記事 文章"
)
_MORE = any_of(
    r"more mehr weitere plus más mais altri di_più meer fler mere flere lisää więcej více "
    r"daha_fazla thêm еще больше ще المزيد بیشتر 더 もっと さらに 更多"
)
_LOAD = any_of(
    r"laden anzeigen voir afficher charger ver cargar mostrar carregar carica mostra toon visa vis "
    r"näytä pokaż zobacz načíst göster xem показать загрузить показати 加载 載入 查看 读取"
)
_ELSEWHERE = any_of(
    r"prev(?:ious)? back first last newer newest latest end zurück vorherige erste letzte neuere "
    r"ende précédente? premi[eè]re? derni[eè]re? fin anterior primer[ao] primeir[ao] últim[ao] "
    r"precedente vorige laatste poprzednia ostatnia předchozí poslední önceki son назад пред\w* "
    r"последн\w+ конец начало"
)
_ELSEWHERE_UNSPACED = any_of(
    "[上前]一?[页頁] 前[への] [末尾首][页頁] 最[後后初末] 新しい 이전 처음 마지막 끝"
)
_ONE_THING = any_of(
    r"post article story entry thread topic chapter lesson episode product item project photo "
    r"image picture slide video step question day week month year beitrag artikel thema bild monat "
    r"sujet mois entrada artículo articolo запись статья тема новость 記事 投稿 月 篇 章 张 張 글"
)


def _phrase(needed: str, *others: str) -> re.Pattern[str]:
    """Return a pattern for one needed word, amid a few of the others and numbers."""
    other = "|".join((*others, r"\d+"))
    return re.compile(rf"(?:(?:{other}) ?){{0,5}}{needed}(?: ?(?:{other})){{0,5}}")


_NEXT_PHRASE = _phrase(_NEXT, _PAGE, _FILLER)
_OLDER_PHRASE = _phrase(_OLDER, _POSTS, _PAGE, _FILLER)
_MORE_PHRASE = _phrase(_MORE, _POSTS, _PAGE, _FILLER, _LOAD)
_OTHER_THING = re.compile(rf"{_NEXT} ?{_ONE_THING}(?![a-z])|{_ONE_THING} {_NEXT}\b")
_OTHER_PAGE = re.compile(rf"\b{_ELSEWHERE}\b|{_ELSEWHERE_UNSPACED}")
_NAMES_PAGE = re.compile(rf"{_PAGE}(?![a-z])|\d")
_STARTS_WITH_NEXT_PAGE = re.compile(rf"{_NEXT} ?{_PAGE} ")
_SIGNS = re.compile(r"[\s!-/:-@\[-`{-~\xa1-\xbf\u2010-\u2bff\u3000-\u3011\ue000-\uf8ff]+")
_RIGHT = ">›→⟩〉❯❭▶►▸▷⇒➔➜➝➞➡⟶⇨﹥"
_ARROW = re.compile(rf"[-=]*[{_RIGHT}]|(?:chevron|arrow|keyboard arrow) (?:right|forward)(?: ios)?")
_DOUBLE_ARROW = re.compile(rf"[»≫⟫》]|[{_RIGHT}]{{2}}")
_LEFT_OR_END = re.compile(rf"[<‹←⟨〈❮◀◄«≪⟪《]+|[{_RIGHT}»]+\||[⇥⏭⇉]")
_NUMBER = re.compile(rf"(?:{_PAGE} ?|第 ?)?(\d{{1,6}})(?: (\d{{1,6}}))?(?: ?{_PAGE})?")

_CLASS_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_NEXT_CLASS = re.compile(
    r"\b(?:btn|page|pg|nav|link|icon?|arrow|go|b)?next(?:page|link|btn|button|postslink|posts)?\b"
    r"|\b(?:older|suivant|siguiente|weiter|volgende)\b"
)
_ARROW_CLASS = re.compile(r"\b(?:arrow|arr|chevron|angle|caret|menu|icon) (?:\w+ )?(?:right|forw)")
_MORE_CLASS = re.compile(r"\bload ?more\b")
_SHOWN_ATTRIBUTE = re.compile(r' (?:aria-label|title|alt|value)="([^"]*)"')
_TAG = re.compile("<[^>]*>")
_OTHER_CLASS = re.compile(r"\b(?:prev(?:ious)?|first|last|newer|end)\b")


@lru_cache(maxsize=4096)
def label_says(text: str) -> Says:
    if len(text := plain(text)) > _LONGEST_LABEL:
        return Says.NOTHING
    signs, words = text.replace(" ", "").strip("[]()"), _SIGNS.sub(" ", text).strip()
    if _ARROW.fullmatch(words or signs):
        return Says.ARROW
    if _DOUBLE_ARROW.fullmatch(signs):
        return Says.DOUBLE_ARROW
    if _NEXT_PHRASE.fullmatch(words) or _STARTS_WITH_NEXT_PAGE.match(words):
        return Says.NEXT_PAGE if _NAMES_PAGE.search(words) else Says.NEXT
    if _OLDER_PHRASE.fullmatch(words):
        return Says.NEXT if words.endswith((" post", " article")) else Says.NEXT_PAGE
    if _OTHER_THING.search(words) or _OTHER_PAGE.search(words) or _LEFT_OR_END.fullmatch(signs):
        return Says.ELSEWHERE
    return Says.MORE if _MORE_PHRASE.fullmatch(words) else Says.NOTHING


@lru_cache(maxsize=4096)
def name_says(name: str) -> Says:
    """Read one class, an id, or the name of a picture's file."""
    words = words_in_name(name)
    is_next, is_other = _NEXT_CLASS.search(words), _OTHER_CLASS.search(words)
    if bool(is_next) != bool(is_other):  # `prev-next` is on both links, and so says nothing.
        return Says.NEXT if is_next else Says.ELSEWHERE
    if _ARROW_CLASS.search(words):
        return Says.DOUBLE_ARROW if "double" in words else Says.ARROW
    return Says.MORE if _MORE_CLASS.search(words) else Says.NOTHING


@lru_cache(maxsize=4096)
def has_signs(markup: str) -> bool:
    """Say whether an element's markup has a number, word or name that a pager may have.

    It is a quick first look, and a site's menus are the same on each of its pages.
    """
    texts = map(html.unescape, (_TAG.sub("", markup), *_SHOWN_ATTRIBUTE.findall(markup)))
    if any(label_says(text) or numbers_in(text.strip()) or text.strip() in GAPS for text in texts):
        return True
    words = " ".join(_CLASS_WORD.findall(markup)).lower()
    return any(names.search(words) for names in (_NEXT_CLASS, _ARROW_CLASS, _MORE_CLASS))


@lru_cache(maxsize=4096)
def words_in_name(name: str) -> str:
    return " ".join(_CLASS_WORD.findall(name)).lower()


@lru_cache(maxsize=4096)
def numbers_in(text: str) -> tuple[int, int] | None:
    """Read "3", "[3]" or "Page 3" as (3, 3), and "21-30" as (21, 30)."""
    if len(text) > _LONGEST_LABEL or not any(map(str.isdecimal, text)):
        return None
    text = re.sub(r"(?<=\d)[,.](?=\d{3})", "", plain(text))
    found = _NUMBER.fullmatch(_SIGNS.sub(" ", text).strip())
    if not found or (found[2] and not re.search(r"\d ?[-–~] ?\d", text)):
        return None
    return int(found[1]), int(found[2] or found[1])
