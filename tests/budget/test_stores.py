"""One contract for all three stores."""

import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import redis

from crawler import Throttle
from crawler.budget.exchange import dump, load
from crawler.budget.stores import MemoryStore, open_store
from crawler.budget.stores.base import KEEP_SECONDS, StoreBusy, StoreError
from crawler.pacing.host import HostPace
from tests.support.processes import finish, free_port, redis_server, wait_until


@pytest.fixture(params=["memory", "sqlite", "redis"])
def connect(request, tmp_path):
    if request.param == "memory":
        store = open_store("memory")
        return lambda: store
    is_redis = request.param == "redis"
    location = request.getfixturevalue("redis_url") if is_redis else tmp_path / "a" / "store"
    return lambda: open_store(location)


def read(store, *keys):
    return store.update(keys, lambda documents, now: dict(documents))


def write(store, **values):
    store.update(list(values), lambda documents, now: documents.update(values))


def test_what_one_writes_another_reads_and_can_delete(connect):
    write(connect(), a="1", b="é")
    other = connect()
    assert read(other, "a", "b", "c") == {"a": "1", "b": "é"}
    other.update(["a"], lambda documents, now: documents.clear())
    assert other.keys() == ["b"]


def test_the_clock_is_wall_time(connect):
    before = time.time()
    assert before - 0.01 <= connect().update(["a"], lambda documents, now: now) <= time.time()


def test_a_change_that_raises_leaves_nothing(connect):
    def change(documents, now):
        documents["a"] = "2"
        raise KeyError

    write(store := connect(), a="1")
    with pytest.raises(KeyError):
        store.update(["a"], change)
    assert read(store, "a") == {"a": "1"}


def test_changes_are_atomic_across_keys(connect):
    def add(documents, now):
        counts = {key: str(int(documents.get(key, 0)) + 1) for key in "ab"}
        time.sleep(0.0002)
        documents.update(counts)

    def count_to_thirty(_):
        store, done = connect(), 0
        while done < 30:
            try:
                store.update(["a", "b"], add)
                done += 1
            except StoreBusy:
                time.sleep(0.001)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(count_to_thirty, range(4)))
    assert read(connect(), "a", "b") == {"a": "120", "b": "120"}


def test_sqlite_forgets_after_a_day(tmp_path):
    write(store := open_store(tmp_path / "store"), old="1", new="2")
    with sqlite3.connect(tmp_path / "store") as db:
        db.execute("UPDATE paces SET updated = updated - ? WHERE key = 'old'", [KEEP_SECONDS])
    assert read(store, "old", "new") == {"new": "2"}
    assert store.keys() == ["new"]


def test_redis_forgets_after_a_day(redis_url):
    write(open_store(redis_url), a="1")
    assert 0 < redis.Redis.from_url(redis_url).ttl("polite-crawler:1:a") <= KEEP_SECONDS


def test_the_redis_password_can_come_from_the_environment(redis_url, monkeypatch):
    monkeypatch.setenv("THROTTLE_STORE_PASSWORD", "s3cret")
    write(store := open_store(redis_url.replace(":s3cret@", "")), a="1")
    assert store.keys() == ["a"]


@pytest.mark.parametrize("login", ["", ":mistaken@"])
def test_a_missing_or_wrong_redis_password_is_refused_at_once(redis_url, work, serve, login):
    site, store = serve(), redis_url.replace(":s3cret@", login)
    log = work.crawl(url=site.url, THROTTLE_STORE=store, THROTTLE_MAX_WAIT=1, code=2)
    assert ("THROTTLE_STORE_PASSWORD" in log, "mistaken" in log, site.hits) == (True, False, [])


def test_an_unusable_default_folder_falls_back_to_memory(tmp_path, monkeypatch, caplog):
    (tmp_path / "file").touch()
    for name in ("XDG_STATE_HOME", "HOME"):
        monkeypatch.setenv(name, str(tmp_path / "file"))
    assert isinstance(open_store(None), MemoryStore)
    assert "keeps its budget in memory" in caplog.text


def test_someone_elses_database_is_refused_and_left_alone(tmp_path):
    with sqlite3.connect(tmp_path / "mine") as db:
        db.execute("CREATE TABLE recipes (name)")
    before = (tmp_path / "mine").read_bytes()
    with pytest.raises(ValueError, match="another program"):
        open_store(tmp_path / "mine")
    assert (tmp_path / "mine").read_bytes() == before


def test_a_malformed_url_does_not_echo_its_password():
    with pytest.raises(ValueError, match="malformed") as caught:
        open_store("redis://user:s3cret/x@127.0.0.1")
    assert "s3cret" not in str(caught.value)


def test_a_document_with_unknown_or_missing_fields_opens():
    pace = load(
        HostPace, '{"members": {}, "paused_until": 5, "new": 1, "learner": {"rate": 2, "x": 0}}'
    )
    assert (pace.paused_until, pace.learner.rate) == (5, 2)
    assert load(HostPace, dump(pace)) == pace


BAD_DOCUMENTS = [
    *(b"", b"{", b"\xff\x00", b"null", b"7", b"[]", b'"learner"', b"[" * 100_000),
    *(b'{"members": []}', b'{"learner": 1}', b'{"paused_until": "soon"}', b'{"latest": NaN}'),
    *(b'{"paused_until": 1e999}', b'{"pause_cause": "tea"}', b'{"learner": {"rate": 0}}'),
]


@pytest.mark.parametrize("kind", ["sqlite", "redis"])
def test_a_host_with_an_unreadable_document_starts_afresh(kind, request, work, serve):
    location = request.getfixturevalue("redis_url") if kind == "redis" else work.home / "store"
    sites = [serve() for _ in BAD_DOCUMENTS]
    stored = {f"host:{site.host}": bad for site, bad in zip(sites, BAD_DOCUMENTS, strict=True)}
    stored["group:all"] = b'{"members": 1}'
    open_store(location).close()
    for key, bad in stored.items():
        if kind == "redis":
            redis.Redis.from_url(location).set(f"polite-crawler:1:{key}", bad)
        else:
            with sqlite3.connect(location) as db:
                db.execute("INSERT INTO paces VALUES (?, CAST(? AS TEXT), 1e12)", (key, bad))
    assert "unreadable" in work.run("throttle", "-s", f"THROTTLE_STORE={location}")
    urls = work.write("urls.txt", [site.url for site in sites])
    log = work.crawl(file=urls, THROTTLE_STORE=location, THROTTLE_GROUP="all")
    assert len(work.lines("ok")) == len(sites)
    for key in stored:
        assert log.count(f"{key.partition(':')[2]}: its stored pace is unreadable") == 1


@pytest.mark.parametrize("intact", [0, 100, 4096])
def test_a_damaged_default_store_is_rebuilt_and_a_named_one_refused(intact, caplog):
    write(store := open_store(None), a="1")
    store.close()
    path = Path(store.label)
    path.write_bytes(damaged := path.read_bytes()[:intact] + b"\xff" * (8192 - intact))
    with pytest.raises(ValueError, match="cannot be used"):
        open_store(path)
    assert path.read_bytes() == damaged
    write(open_store(None), b="2")
    assert read(open_store(None), "a", "b") == {"b": "2"}
    assert caplog.text.count("it is rebuilt") == 1


def test_a_running_job_moves_to_the_store_that_another_has_rebuilt():
    write(running := open_store(None), a="1")
    with sqlite3.connect(running.label) as db:
        db.execute("DROP TABLE paces")
    write(other := open_store(None), b="2")
    Path(running.label).unlink()
    write(running, c="3")
    write(other, d="4")
    assert read(running, "c", "d") == read(other, "c", "d") == {"c": "3", "d": "4"}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lists the holders of locks")
def test_the_log_names_the_process_that_holds_the_lock(work, serve):
    site, store = serve(), work.home / "store"
    code = (
        "import sys; from crawler.budget.stores import open_store\n"
        "open_store(sys.argv[1]).update(['a'], lambda *_: input('held\\n'))"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(
        [sys.executable, "-c", code, store], env=work.environment, **pipes
    ) as job:
        job.stdout.readline()
        crawl = work.start_crawl(url=site.url, THROTTLE_STORE=store)
        wait_until(lambda: "is unavailable" in crawl.log())
        job.communicate(b"\n")
    assert f"locked by process {job.pid};" in finish(crawl)
    assert len(site.pages) == 1


def test_redis_may_close_an_idle_connection(redis_url):
    write(store := open_store(redis_url), a="1")
    assert redis.Redis.from_url(redis_url).client_kill_filter(_type="normal", skipme=True) == 1
    assert read(store, "a") == {"a": "1"}


def test_a_redis_cluster_is_refused_by_name(needs_redis, tmp_path):
    url = f"redis://127.0.0.1:{(port := free_port())}"
    opened_early = open_store(url)
    options = ("--cluster-enabled", "yes", "--cluster-port", str(free_port()), "--dir", tmp_path)
    with redis_server(port, *options):
        for location in (url, f"{url}/1"):
            with pytest.raises(ValueError, match="cluster mode"):
                Throttle(store=location)
        with pytest.raises(StoreError, match="cluster mode"):
            read(opened_early, "a", "b")
