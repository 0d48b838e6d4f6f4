"""A crawl that is killed at random moments and then run to its end."""

import json
import random
import subprocess
import sys
import time
from pathlib import Path

from warcio.archiveiterator import ArchiveIterator

from tests.support import shop
from tests.support.processes import finish, wait_until
from tests.support.site import Site


def killed_at_random(work, seed, kills, pages, rows=20, *, while_starting=0.0):
    """Check that nothing is lost, doubled or torn. Return the seconds that each kill cost.

    `while_starting` is the share of the kills that come at any time in the first 1.5 seconds.
    """
    dice, total, repeated = random.Random(seed), pages * (rows + 1), []

    def respond(hit):
        return shop.list_page(hit.page, rows) if hit.page else shop.detail_page(hit)

    with Site(respond) as site:
        command = {"url": site.template, "pages": f"1-{pages}", **shop.DETAILS}
        for moment in sorted(dice.sample(range(1, int(0.85 * total)), kills)):
            before = len(site.hits)
            crawl = work.start_crawl("list_pages", "-O", "feed.json", **command)
            if dice.random() < while_starting:
                until = time.monotonic() + dice.uniform(0, 1.5)
                wait_until(lambda: time.monotonic() > until or len(site.hits) > before)  # noqa: B023
            else:
                wait_until(lambda: len(site.hits) > max(moment, before))  # noqa: B023
                time.sleep(dice.uniform(0, 0.02))
            crawl.kill()
            crawl.wait()
            repeated.append(seconds_lost(work, site, before))
        finish(work.start_crawl("list_pages", "-O", "feed.json", **command))
    expected = shop.names(range(1, pages + 1), rows)
    for items in (work.lines("items"), json.loads((work.folder / "feed.json").read_text())):
        assert sorted(item["title"] for item in items) == expected
    assert len({line["id"] for line in work.lines("ok")}) == len(work.lines("ok")) == total
    assert work.lines("failed") == work.lines("skipped") == []
    return repeated


def seconds_lost(work, site, first_hit):
    """How long ago the site served the first page that ok.jsonl lacks."""
    now, ok = time.time(), work.folder / "ok.jsonl"
    lines = ok.read_bytes().split(b"\n")[:-1] if ok.exists() else []
    done = {json.loads(line)["url"] for line in lines}
    served = (hit for hit in site.hits[first_hit:] if hit.status == 200)
    return now - min((hit.at for hit in served if site.url + hit.target not in done), default=now)


def check_archive(work):
    """Check that the archive is valid, has each ok page, and gives the same items."""
    archive, items = work.folder / "pages.warc.gz", work.folder / "items.jsonl"
    subprocess.run([Path(sys.executable).with_name("warcio"), "check", archive], check=True)
    with archive.open("rb") as file:
        kept = [record.rec_headers["WARC-Target-URI"] for record in ArchiveIterator(file)]
    assert sorted(kept[1:]) == sorted(line["url"] for line in work.lines("ok"))
    crawled = sorted(items.read_bytes().splitlines())  # A feed lets rows overtake one another.
    work.extract()
    assert sorted(items.read_bytes().splitlines()) == crawled
