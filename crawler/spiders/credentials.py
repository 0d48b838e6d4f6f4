"""Reads the environment variables that the arguments name."""

import os

from scrapy.exceptions import UsageError

from crawler.core.credentials import Credentials
from crawler.listing.environment import Environment, is_distinctive
from crawler.listing.template import ENVIRONMENT
from crawler.spiders.start import Start


def read_credentials(source: Start) -> Credentials | None:
    """Raises UsageError for a variable that cannot be used. No message holds its value."""
    arguments, template = source.arguments, source.arguments.template
    if not (arguments.environment or template.headers):
        return None
    url = arguments.url or arguments.values.get("sitemap", "")
    in_headers = ENVIRONMENT.findall(" ".join(template.headers.values()))
    values = {name: _value_of(name, name in in_headers) for name in sorted(arguments.environment)}
    source.warnings += [
        f"The value of ${{{name}}} is so short or plain that a page may hold it by chance. Where "
        "the site repeats it, it is hidden only after the same name as in your request."
        for name, value in values.items()
        if not is_distinctive(value)
    ]
    fields = (f"{name}={text}" for name, text in template.form.items())
    environment = Environment(values, [url, *fields, *template.headers.values()])
    return Credentials(environment, url, source.names)


def _value_of(name: str, is_in_header: bool) -> str:
    value = os.environ.get(name, "").strip()  # A value read from a file ends in a line break.
    if not value:
        state = "empty" if name in os.environ else "not set"
        raise UsageError(f"${{{name}}}: the environment variable {name} is {state}.")
    if not value.isprintable():
        raise UsageError(f"${{{name}}}: its value must be one line of text.")
    if is_in_header and not value.isascii():
        raise UsageError(f"${{{name}}}: its value cannot go in a header, which takes plain ASCII.")
    return value
