"""What we keep in `Request.meta`, and read from it."""

from scrapy.http import Request

# Set by a spider.
TASK = "polite_task"  # For `list_pages`: what the request is for.
INPUT_URL = "polite_input_url"  # The URL as the user wrote it, where Scrapy respells it.
RETRY_ID = "polite_retry_id"  # The id of the failure that this request replays.

# Set while a request is under way. A new request never inherits them.
UNDER_WAY = (
    SENT := "polite_sent",
    REFUSALS := "polite_refusals",
    FOUND_REFUSALS := "polite_found_refusals",  # How many, and the pages that the host had served.
    REDIRECTED_POST := "polite_redirected_post",  # So it cannot start again from its first URL.
    LAST_STATUS := "polite_last_status",
    DELAY := "polite_delay",  # Seconds to keep it in the queue.
    PUT_BACK := "polite_put_back",  # It was not sent, and keeps its place in the queue.
    UNCACHED := "polite_uncached",  # `dont_cache` is ours, for one bad answer only.
    RETURNS := "polite_returns",  # How often a project's middleware has given it back as it was.
    SELECTING_TIME := "polite_selecting_time",  # Seconds that are no part of its latency.
    FORM := "polite_form",  # Of its latest answer, if that was odd.
    WAS_LOST := "polite_was_lost",  # The server may have answered it once, and we did not hear.
    SIGN_IN := "polite_sign_in",  # Which of the account's sessions it was sent in.
    LAST_CALL := "polite_last_call",  # Its page has been held, and may wait no longer.
)
ALL = (TASK, INPUT_URL, RETRY_ID, *UNDER_WAY)

# On the requests that we make for ourselves, with one of these values.
ASIDE = "polite_aside"
ROBOTS, TRIAL, SESSION = "robots", "trial", "session"


def input_url(request: Request) -> str:
    """Return the URL under which a request appears in the files."""
    url: str = request.meta.get(INPUT_URL, request.url)
    return url


def is_redirected(request: Request) -> bool:
    return "redirect_urls" in request.meta


def first_url(request: Request) -> str:
    """Return the URL that was asked for, before any redirect."""
    url: str = request.meta.get("redirect_urls", [request.url])[0]
    return url
