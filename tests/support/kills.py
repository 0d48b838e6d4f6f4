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


def killed_five_times(work, seed, pages=100, rows=20):
    """Check that nothing is lost, doubled or torn. Return the seconds that each kill cost."""
    dice, total, repeated = random.Random(seed), pages * (rows + 1), []

    def respond(hit):
        return shop.list_page(hit.page, rows) if hit.page else shop.detail_page(hit)

    with Site(respond) as site:
        command = {"url": site.template, "pages": f"1-{pages}", **shop.DETAILS}
        for moment in sorted(dice.sample(range(1, int(0.85 * total)), 5)):
            before = len(site.hits)
            crawl = work.start_crawl("list_pages", "-O", "feed.json", **command)
            wait_until(lambda: len(site.hits) > max(moment, before))  # noqa: B023
            time.sleep(dice.uniform(0, 0.02))
            crawl.kill()
            crawl.wait()
            killed_at, done = time.time(), {line["url"] for line in work.lines("ok")}
            lost = [
                h.at
                for h in site.hits[before:]
                if h.status == 200 and site.url + h.target not in done
            ]
            repeated.append(killed_at - min(lost, default=killed_at))
        finish(work.start_crawl("list_pages", "-O", "feed.json", **command))
    expected = shop.names(range(1, pages + 1), rows)
    for items in (work.lines("items"), json.loads((work.folder / "feed.json").read_text())):
        assert sorted(item["title"] for item in items) == expected
    assert len({line["id"] for line in work.lines("ok")}) == len(work.lines("ok")) == total
    assert work.lines("failed") == work.lines("skipped") == []
    return repeated


def killed_and_extracted(work, seed, kills, pages, rows):
    """Check that the archive is valid, has each ok page, and gives the same items.jsonl."""
    dice, total = random.Random(seed), pages * (rows + 1)

    def respond(hit):
        return shop.list_page(hit.page, rows) if hit.page else shop.detail_page(hit)

    with Site(respond) as site:
        command = {"url": site.template, "pages": f"1-{pages}", **shop.DETAILS}
        for moment in sorted(dice.sample(range(1, int(0.85 * total)), kills)):
            before = len(site.hits)
            crawl = work.start_crawl(**command)
            wait_until(lambda: len(site.hits) > max(moment, before) or crawl.poll() is not None)  # noqa: B023
            time.sleep(dice.uniform(0, 0.02))
            crawl.kill()
            crawl.wait()
        work.crawl(**command)
    archive, items = work.folder / "pages.warc.gz", work.folder / "items.jsonl"
    subprocess.run([Path(sys.executable).with_name("warcio"), "check", archive], check=True)
    with archive.open("rb") as file:
        kept = [record.rec_headers["WARC-Target-URI"] for record in ArchiveIterator(file)]
    assert sorted(kept[1:]) == sorted(line["url"] for line in work.lines("ok"))
    crawled = items.read_bytes()
    assert crawled.count(b"\n") == pages * rows
    work.extract()
    assert items.read_bytes() == crawled
