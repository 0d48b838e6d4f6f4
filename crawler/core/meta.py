"""What we keep in `Request.meta`, and read from it."""

from scrapy.http import Request, Response

# Set by a spider.
INPUT_URL = "polite_input_url"  # The URL as the user wrote it, where Scrapy respells it.
RETRY_ID = "polite_retry_id"  # The id of the failure that this request replays.
DUPLICATE_MEANS = "polite_duplicate_means"  # The reason to give if it redirects to a known page.
SEARCH = "polite_search"  # The name of the search that it belongs to.
HEADERS = "polite_headers"  # The user's, which go only to the hosts that the user named.
HOME = "polite_home"  # The one of those hosts where its list began.
IS_QUERY = "polite_is_query"  # A POST that changes nothing, and so may be repeated.
IS_AHEAD = "polite_is_ahead"  # It was asked for before the page before it was read.
IS_SCROLL = "polite_is_scroll"  # Each time that it is sent, it brings other rows.
FILE_TICKET = "polite_file_ticket"  # It fetches a file. This tells it from others for that file.

# Set while a request is under way. A new request never inherits them.
SENT = "polite_sent"
REFUSALS = "polite_refusals"
FOUND_REFUSALS = "polite_found_refusals"  # How many, and the pages that the host had served.
REDIRECTED_POST = "polite_redirected_post"  # So it cannot start again from its first URL.
LAST_STATUS = "polite_last_status"
DELAY = "polite_delay"  # Seconds to keep it in the queue.
PUT_BACK = "polite_put_back"  # It was not sent, and keeps its place in the queue.
UNCACHED = "polite_uncached"  # `dont_cache` is ours, for one bad answer only.
RETURNS = "polite_returns"  # How often a project's middleware has given it back as it was.
UNDER_WAY = (
    SENT,
    REFUSALS,
    FOUND_REFUSALS,
    REDIRECTED_POST,
    LAST_STATUS,
    DELAY,
    PUT_BACK,
    UNCACHED,
    RETURNS,
)

# On the requests that we make for ourselves, with one of these two values.
ASIDE = "polite_aside"
ROBOTS, TRIAL = "robots", "trial"


def input_url(request: Request) -> str:
    """Return the URL under which a request appears in the files."""
    url: str = request.meta.get(INPUT_URL, request.url)
    return url


def first_url(message: Request | Response) -> str:
    """Return the URL that was asked for, before any redirect."""
    url: str = message.meta.get("redirect_urls", [message.url])[0]
    return url
