"""Resume, history, the folder lock, and whose files may be touched."""

import os
import re
import signal
import sqlite3
import subprocess
from contextlib import closing, suppress

import pytest

from crawler.ledger.journal import Mark
from crawler.ledger.records import RunRecord
from tests.support.kills import killed_at_random
from tests.support.processes import crawl_words, disk_full_at, finish, wait_until
from tests.support.site import Reply, status


# 55 pages lead to more detail pages than the backlog keeps alive.
@pytest.mark.parametrize(("seed", "pages"), [(0, 55), (1, 12), (2, 12)])
def test_a_crawl_that_is_killed_five_times_has_every_item_once(work, seed, pages):
    assert len(killed_at_random(work, seed, 5, pages)) == 5


def committed(work):
    return RunRecord.of_run(work.folder).tallies


def interrupt(work, site, sign=signal.SIGINT, spider="list_pages", after=5, **values):
    crawl = work.start_crawl(spider, THROTTLE_RATE=10, **values)
    wait_until(lambda: len(site.pages) >= after)
    crawl.send_signal(sign)
    return finish(crawl, code=3)


@pytest.mark.parametrize("sign", [signal.SIGINT, signal.SIGTERM])
def test_a_clean_stop_fetches_nothing_twice(work, serve, sign):
    site = serve(lambda hit: Reply(delay=0.1))
    command = {"url": site.template, "pages": "1-100"}
    interrupt(work, site, sign, **command)
    assert "Finish it first: crawler crawl list_pages" in work.crawl("retry", code=2)
    assert "Resuming" in work.crawl(**command)
    assert sorted(hit.page for hit in site.pages) == list(range(1, 101))
    assert not (work.folder / "history").exists()


def test_a_retry_resumes_too(work, serve):
    site = serve(lambda hit: status(404) if hit.nth == 1 or hit.page == 1 else None)
    work.crawl(url=site.template, pages="1-100", code=4)
    site.forget()
    interrupt(work, site, spider="retry")
    assert len(work.lines("failed")) == 100
    work.crawl("retry")
    assert sorted(hit.page for hit in site.pages) == list(range(1, 101))
    assert (work.reasons("failed"), len(work.lines("ok"))) == ({"/list?page=1": "http_error"}, 99)


@pytest.mark.parametrize("pages", [150, 1], ids=["midway", "at the last commit"])
def test_a_full_disk_stops_the_run_resumably(work, serve, pages):
    site = serve(lambda hit: "x" * (3_000_000 // pages))
    words = crawl_words("list_pages", url=site.template, pages=f"1-{pages}", keep="text")
    log = work.run(
        *words, "-s", "THROTTLE_STORE=memory", preexec_fn=disk_full_at(1_000_000), code=3
    )
    assert log.count("Cannot write to") == 1
    assert len(work.lines("items")) == len(work.lines("ok")) == work.summary()["ok"] < 50
    work.run(*words)
    assert len({item["url"] for item in work.lines("items")}) == len(work.lines("items")) == pages


def test_a_second_try_on_a_full_disk_does_not_blame_the_ledger(work, serve):
    site = serve(lambda hit: Reply(delay=100 * (hit.page == 2 and hit.nth == 1)))
    words = crawl_words("list_pages", url=site.template, pages="1-2", THROTTLE_STORE="memory")
    crawl = work.start(*words)
    wait_until(lambda: site.seen["/list?page=2"] and committed(work).get("items"))
    crawl.kill()
    crawl.wait()
    log = work.run(*words, preexec_fn=disk_full_at(1000), code=2)
    assert "the disk is full" in log
    assert "damaged" not in log
    work.run(*words)
    assert len(work.lines("items")) == 2


def test_a_run_whose_files_were_edited_names_them_and_can_start_afresh(work, serve):
    def respond(hit):
        is_last = hit.page == 20 and hit.nth == 1
        return status(404) if hit.page < 6 else Reply(delay=100 * is_last)

    site = serve(respond)
    command = {"url": site.template, "pages": "1-20"}
    crawl = work.start_crawl(**command)
    wait_until(lambda: site.seen["/list?page=20"])
    wait_until(lambda: committed(work).get("items") == 14 and len(work.lines("failed")) == 5)
    crawl.kill()
    crawl.wait()
    for name in ("failed.jsonl", "items.jsonl"):
        whole = (work.folder / name).read_bytes()
        first, *middle, last = whole.splitlines(keepends=True)
        longer, without_first = [first, *middle, b"      " + last], [*middle, last]
        for edited in (longer, without_first):
            (work.folder / name).write_bytes(b"".join(edited))
            before = {path: path.read_bytes() for path in work.folder.glob("*.jsonl")}
            assert f"{name} has changed since the run stopped" in work.crawl(**command, code=2)
            assert {path: path.read_bytes() for path in before} == before
        if name == "failed.jsonl":
            (work.folder / name).write_bytes(whole)
    work.crawl(**command, RESUME=False)
    assert len(work.lines("items")) == 15
    [kept] = work.folder.glob("history/*/items.jsonl")
    assert kept.read_bytes() == b"".join(without_first)


def test_a_mark_fits_only_a_file_whose_committed_lines_have_not_moved(tmp_path):
    path, lines = tmp_path / "file", [b'{"n": %05d}\n' % n for n in range(5000)]
    path.write_bytes(b"".join(lines[:4000]))
    mark = Mark.of(path)
    of_version_1 = Mark(*mark[:2])
    path.write_bytes(b"".join(lines))
    assert mark.fits(path)
    assert of_version_1.fits(path)
    path.write_bytes(b"".join(lines[:100] + lines[101:]))
    assert not mark.fits(path)
    path.write_bytes(b"".join([*lines[:100], b"  ", *lines[100:]]))
    assert not (mark.fits(path) or of_version_1.fits(path))


def test_another_run_moves_the_earlier_one_to_history(work, serve):
    site = serve()
    name = work.write("urls.txt", [site.template.format(page=page) for page in range(100)])
    interrupt(work, site, file=name)
    work.write(name, [site.url])  # Other contents make it another run.
    work.crawl("list_pages", "-O", "items.jsonl", file=name)
    assert len(work.lines("items")) == 1
    [earlier] = (work.folder / "history").iterdir()
    assert work.summary(earlier)["exit_code"] == 3
    assert "holds a real run" in work.crawl(code=2)


def test_resume_false_starts_afresh_and_jobdir_moves_the_ledger(work, serve):
    site = serve()
    command = {"url": site.template, "pages": "1-100", "JOBDIR": "job"}
    interrupt(work, site, **command)
    site.forget()
    work.crawl(**command, RESUME=False)
    assert len(site.pages) == len(work.lines("ok")) == 100
    assert (work.folder / "job/ledger.sqlite3").exists()
    assert not (work.folder / "ledger.sqlite3").exists()


def test_a_killed_run_needs_the_jobdir_that_it_had(work, serve):
    site = serve(lambda hit: Reply(delay=100 * (hit.page > 1)))
    crawl = work.start_crawl(url=site.template, pages="1-2", JOBDIR="job")
    wait_until(lambda: site.pages and work.lines("ok"))
    crawl.kill()
    crawl.wait()
    assert "Give the JOBDIR" in work.crawl(url=site.template, pages="1-2", code=2)


def test_standard_input(work, serve):
    site = serve()
    crawl = work.start(*crawl_words("list_pages", file="-"), stdin=subprocess.PIPE)
    crawl.communicate(f"{site.url}/é\nnonsense\n".encode())
    finish(crawl)
    assert [line["url"] for line in work.lines("ok")] == [f"{site.url}/é"]
    assert work.lines("failed")[0]["error"].startswith("Line 2 ")


def refused(work, site, *extra, **values):
    """Return the one line of a usage error, having checked that nothing else happened."""
    before, hits = work.snapshot(), len(site.hits)
    [line] = work.crawl("list_pages", *extra, code=2, **{"url": site.url, **values}).splitlines()
    assert (work.snapshot(), len(site.hits)) == (before, hits)
    return line


def test_usage_errors_touch_nothing(work, serve):
    site = serve()
    work.write("items.jsonl", ['{"mine": true}'])
    assert "was not written by polite-crawler" in refused(work, site)
    assert "is where this run writes" in refused(
        work, site, url=None, file=work.write("ok.jsonl", [site.url])
    )
    assert "one of this run's own files" in refused(work, site, "-O", "failed.jsonl")
    assert "did you mean 'pages'" in refused(work, site, pagse="1")
    assert "THROTTLE_RATE: 'fast' is not a rate" in refused(work, site, THROTTLE_RATE="fast")


def test_failed_jsonl_stays_ours_however_it_is_edited(work, serve):
    site, failed = (
        serve(lambda hit: status(404) if hit.nth == 1 else None),
        work.folder / "failed.jsonl",
    )
    work.crawl(url=f"{site.url}/1", code=4)
    failed.write_text(failed.read_text(), encoding="utf-16")
    work.crawl(url=f"{site.url}/2", code=4)
    failed.write_text("\r\n")
    work.crawl(url=f"{site.url}/3", code=4)
    failed.write_text(failed.read_text() + '{"url": "ht')
    work.crawl("retry")
    assert failed.read_text() == '{"url": "ht\n'
    work.crawl(url=f"{site.url}/4", code=4)
    assert len(list(work.folder.glob("history/*/failed.jsonl"))) == 3
    work.write("failed.jsonl", ['{"mine": true}'])
    assert "was not written by polite-crawler" in refused(work, site)


def test_a_folder_in_use_is_refused(work, serve):
    site = serve(lambda hit: Reply(delay=100))
    work.start_crawl(url=site.url)
    wait_until(lambda: site.pages)
    assert "Another run is using" in work.crawl(url=site.url, code=2)
    assert len(site.pages) == 1


def test_a_newer_or_damaged_ledger_is_left_untouched(work, serve):
    site, ledger = serve(), work.folder / "ledger.sqlite3"
    work.crawl(url=site.template, pages="1-50")
    whole = ledger.read_bytes()
    with closing(sqlite3.connect(ledger)) as db:
        db.execute("PRAGMA user_version = 99")
    assert "newer version" in refused(work, site)
    ledger.write_bytes(whole[:8192] + b"\xff" * (len(whole) - 8192))
    assert "is damaged" in refused(work, site)


def test_the_practice_crawl_and_its_retry(work):
    work.warm = False  # Exactly what a new user runs.
    log = work.crawl(THROTTLE_RATE=None)
    assert "For a real one" in log
    assert "Enabled" not in log
    assert [work.summary()[name] for name in ("ok", "failed", "skipped")] == [45, 3, 2]
    work.crawl("retry", file="failed.jsonl", THROTTLE_RATE=None)
    assert (len(work.lines("items")), work.lines("failed")) == (240, [])
    assert not (work.home / "state").exists()


def test_a_healthy_crawl_gives_no_warning_at_any_log_level(work, serve):
    assert work.crawl(url=serve().url, LOG_LEVEL="WARNING") == ""


def test_a_terminal_shows_why_the_crawl_waits(work, serve):
    site = serve(lambda hit: status(429, Retry_After=1 if hit.nth == 1 else 100))
    screen, terminal = os.openpty()
    work.environment["TERM"] = "xterm"
    crawl = work.start(*crawl_words("list_pages", url=site.url), stderr=terminal)
    os.set_blocking(screen, False)
    shown = bytearray()

    def read_screen():
        with suppress(BlockingIOError):
            shown.extend(os.read(screen, 65536))
        return shown

    # In yellow it is the display's line, not the log's.
    long_wait = rb"\x1b\[33mWaiting: %b asked for \d\d" % site.host.encode()
    wait_until(lambda: re.search(long_wait, read_screen()))
    assert b"1 remaining" in shown
    assert b" left" not in shown  # Refusals are no progress to estimate from.
    crawl.send_signal(signal.SIGINT)
    wait_until(lambda: read_screen() and crawl.poll() is not None)
    assert crawl.returncode == 3
    os.close(screen)
    os.close(terminal)
