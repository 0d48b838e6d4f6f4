"""Secrets reach no summary, report or log, and `retry` still sends them."""

import re

import pytest

from tests.differential.project import PASSWORD, SESSION
from tests.support.processes import finish
from tests.support.site import status

KEY, TOKEN = "key-from-settings", "token-from-arguments"
SECRETS = (KEY, TOKEN, PASSWORD, SESSION, "made-in-code", "own-cookie")
FAILING = f"/product/3?access={TOKEN}"


def leaks(project, log):
    files = (path for path in project.folder.glob("output/*/*") if "sqlite" not in path.name)
    log = re.sub("Ignoring response <.*", "", log)  # Scrapy's own line, with the whole URL.
    texts = {path.name: path.read_text() for path in files} | {"log": log}
    return {(name, secret) for name, text in texts.items() for secret in SECRETS if secret in text}


def test_a_command_line_and_headers(ours):
    ours.trouble[FAILING] = status(404)
    words = ["-a", f"api_token={TOKEN}", "-s", f"SHOP_API_KEY={KEY}"]
    stopped = ours.start("keyed", *words, CLOSESPIDER_ITEMCOUNT=5, CONCURRENT_REQUESTS=1)
    assert leaks(ours, finish(stopped)) == set()
    ours.crawl("keyed", api_token=TOKEN, SHOP_API_KEY=KEY)
    [failure] = ours.failures("keyed")
    assert (failure["version"], "headers" in failure["withheld"]) == (2, True)
    assert (ours.folder / "output/keyed/ledger.sqlite3").stat().st_mode & 0o077 == 0
    ours.retry("keyed", SHOP_API_KEY=KEY)
    first, again = (hit.headers for hit in ours.site.hits if hit.target == FAILING)
    assert sorted(again.items()) == sorted(first.items())
    assert (leaks(ours, ours.log), ours.feed().total()) == (set(), 20)


@pytest.mark.parametrize("has_ledger", [True, False])
def test_a_logins_body_is_in_failed_jsonl_only_if_nothing_else_has_it(ours, has_ledger):
    ours.trouble["/login"] = status(404)
    ours.crawl("login", password=PASSWORD, LEDGER_ENABLED=has_ledger)
    assert leaks(ours, ours.log) == (set() if has_ledger else {("failed.jsonl", PASSWORD)})
    again = {} if has_ledger else {"password": PASSWORD}
    ours.retry("login", LEDGER_ENABLED=has_ledger, **again)
    assert (leaks(ours, ours.log), ours.feed().total()) == (set(), 20)


def test_a_password_in_a_url_that_the_client_refuses(ours):
    ours.crawl("shop", site=ours.site.url.replace("//", f"//me:{PASSWORD}@"))
    assert ours.failures("shop")[0]["reason"] == "invalid_url"
    assert leaks(ours, "") == set()


def test_a_line_without_secrets_or_types_is_of_version_1(ours):
    ours.trouble["/product/3"] = status(404)
    ours.crawl("shop")
    assert ours.failures("shop")[0]["version"] == 1
