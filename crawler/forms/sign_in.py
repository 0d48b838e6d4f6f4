"""The form with which users sign in to their own account, and what only a person can answer."""

import re

from crawler.common.calls import Call
from crawler.extraction.html_document import HtmlDocument
from crawler.extraction.page import Page
from crawler.extraction.text import text_of
from crawler.forms import FormError
from crawler.forms.filling import fill, missing_from
from crawler.forms.form import Form, Values, find_forms

_CAPTCHA = (
    ".g-recaptcha, .h-captcha, .cf-turnstile, .frc-captcha, altcha-widget, [data-sitekey], "
    "input[name*=captcha i], img[src*=captcha i], iframe[src*=captcha i], #challenge-form"
)
_CODE_FIELD = re.compile(
    r"(?<![a-z])(?:t?otp|2fa|mfa|tfa)(?![a-z])|two.?factor|one.?time"
    r"|(?:verification|auth|authenticator|sms|otp).?(?:code|token)$"
)
_LONGEST_CHALLENGE = 1500  # Letters. On a longer page, a captcha guards some other form.


def login_form(page: Page, values: Values) -> Call:
    """Return the request that signs in with these values. Raises FormError."""
    if not (forms := _sign_in_forms(page)):
        raise FormError("The page has no form with a password. Sign in by hand, and give cookies.")
    form = min(forms, key=lambda form: (len(missing_from(form, values)), len(form.fields)))
    call = fill(form, values)
    if call.body is None:
        raise FormError(
            "The form would put the password in a URL, so a script must be what sends it. Sign in "
            "by hand, and give cookies."
        )
    return call


def has_sign_in_form(page: Page) -> bool:
    """A list that is open to all may have one too, so ask this of a page that has no rows."""
    return bool(_sign_in_forms(page))


def needs_a_person(page: Page) -> str:
    """Return "a captcha" or "a second factor" if the page asks for one, or else nothing."""
    document = page.parse()
    if not isinstance(document, HtmlDocument):
        return ""
    sign_in = _sign_in_forms(page)
    is_short = len(text_of(document.root, document.tree.styles.hidden)) <= _LONGEST_CHALLENGE
    guarded = [form.node for form in sign_in] or [document.root] * is_short
    if any(node.css_first(_CAPTCHA) for node in guarded):
        return "a captcha"
    # Beside a password, a code is often only for the accounts that have set one up.
    for form in find_forms(page):
        fields = [field for field in form.fields.values() if field.kind != "hidden"]
        has_code = any(_CODE_FIELD.search(field.name.lower()) for field in fields)
        if (has_code or form.node.css_first("[autocomplete=one-time-code]")) and not sign_in:
            return "a second factor"
    return ""


def _sign_in_forms(page: Page) -> list[Form]:
    return [form for form in find_forms(page) if _signs_in(form)]


def _signs_in(form: Form) -> bool:
    """A form that makes an account, or changes its password, asks for a new one, or twice."""
    passwords = [f for f in form.fields.values() if f.kind == "password"]
    is_code = len(passwords) == 1 and _CODE_FIELD.search(passwords[0].name.lower())
    is_new = form.node.css_first("[autocomplete=new-password]") and form.node.css_first(
        "[name*=confirm i], [name*=terms i]"
    )
    return len(passwords) == 1 and not is_code and not is_new
