"""Forms and logins on a real Django, whose sessions last three seconds."""

import time
from types import SimpleNamespace

import pytest

from tests.django_sites import django_site
from tests.support.processes import wait_until

PASSWORD, SESSION_LASTS = "correct hörse&9", 3
AUTO = {"items": "auto", "next": "auto"}
USERS = [f"user{n}" for n in range(136)]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with django_site("short_sessions", folder := tmp_path_factory.mktemp("django")) as url:
        yield url, folder / "hits"


@pytest.fixture
def django(server):
    url, log = server
    log.write_text("")
    admin = {"url": f"{url}/admin/auth/user/", "login_url": f"{url}/admin/login/"}
    return SimpleNamespace(
        hits=lambda: [line.split() for line in log.read_text().splitlines()],
        search={"url": f"{url}/search", "submit": "auto", "form__town": "{town}", **AUTO},
        admin={**admin, "login__username": "annette.42", "login__password": PASSWORD, **AUTO},
    )


def count(django, *asked):
    return sum(tuple(hit[:2]) == asked for hit in django.hits())


def assert_no_secret_is_left(work, django):
    secrets = {"correct", *(secret for hit in django.hits() for secret in hit[2:])}
    assert len(secrets) > 2
    assert not work.files_holding(*secrets)


def kill_midway(work, arguments):
    process = work.start_crawl(**arguments, THROTTLE_RATE=4)
    items = work.folder / "items.jsonl"
    wait_until(lambda: process.poll() or (items.exists() and items.read_text().count("\n") >= 40))
    process.kill()
    process.wait()
    assert 40 <= items.read_text().count("\n") < 136, process.log()
    time.sleep(SESSION_LASTS)


def test_searches_through_a_form_survive_a_kill_and_can_be_extracted(work, django):
    arguments = django.search | {"each__town": "Köln,Graz"}
    kill_midway(work, arguments)
    work.crawl(**arguments, THROTTLE_RATE=8)
    rows = sorted((item["login"], item["input_town"]) for item in work.lines("items"))
    assert rows == sorted((name, ("Köln", "Graz")[n % 2]) for n, name in enumerate(USERS))
    assert count(django, "GET", "/search") > 2
    assert count(django, "POST", "/newsletter") == 0
    assert work.summary()["complete"]
    assert_no_secret_is_left(work, django)
    work.extract(items="tr:has(td)", field__who="td")
    assert sorted(item["who"] for item in work.lines("items")) == sorted(USERS)
    assert work.lines("failed") == []


def test_the_admins_list_through_its_login_and_a_kill(work, django):
    kill_midway(work, django.admin)
    before = count(django, "POST", "/admin/login/")
    work.crawl(**django.admin, THROTTLE_RATE=2, LOG_LEVEL="DEBUG")
    assert sorted(item["username"] for item in work.lines("items")) == sorted(
        [*USERS, "annette.42"]
    )
    assert count(django, "POST", "/admin/login/") >= before + 2
    assert work.summary()["complete"]
    assert_no_secret_is_left(work, django)


def test_a_refused_login_is_sent_once_and_loses_nothing(work, django):
    log = work.crawl(**django.admin | {"login__password": "mistaken-1"}, code=3)
    assert "Please enter the correct username" in log
    assert "mistaken" not in log
    assert count(django, "POST", "/admin/login/") == 1
    assert "Resuming" in work.crawl(**django.admin)
    assert len(work.lines("items")) == 137


def test_what_the_form_lacks_is_named_and_a_missing_token_advises_submit(work, django):
    assert "It has 'Köln', 'Graz'" in work.crawl(**django.search, each__town="Linz", code=4)
    assert "-a submit=auto" in work.crawl(url=django.search["url"], form__town="Graz", code=4)
    assert count(django, "POST", "/newsletter") == 0


def test_inspect_shows_the_forms_and_signs_in(work, django):
    fast = ("-s", "THROTTLE_RATE=0")
    assert "form.town  select: Köln, Graz" in work.run("inspect", django.search["url"], *fast)
    login = [f"-a{n.replace('__', '.')}={v}" for n, v in django.admin.items() if "login" in n]
    said = work.run("inspect", django.admin["url"], *login, *fast)
    assert "10 rows" in said
    assert "correct" not in said
