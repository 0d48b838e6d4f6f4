"""One contract for all three stores."""

import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import redis

from crawler.budget.documents import dump, load
from crawler.budget.stores import MemoryStore, open_store
from crawler.budget.stores.base import KEEP_SECONDS, StoreBusy
from crawler.pacing.host import HostPace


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
