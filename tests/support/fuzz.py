"""Random and mutated inputs for our parsers. For a longer run: python -m tests.support.fuzz 180"""

import gzip
import io
import random
import re
import sys
import tempfile
import time
import traceback
from contextlib import suppress
from pathlib import Path

from scrapy import Spider
from scrapy.exceptions import UsageError

from crawler.common.text import json_line
from crawler.common.textfile import SourceError
from crawler.export.spreadsheets import write_xlsx
from crawler.fleet.schedule_file import read_schedule
from crawler.job.job import Job
from crawler.ledger import codec, failed_file
from crawler.pacing.answers import read_answer
from crawler.pacing.headers import LONGEST_WAIT
from crawler.sources.files import UrlFile
from crawler.sources.pages import Pages
from crawler.sources.robots import RobotsRules
from crawler.sources.sitemaps import read_sitemap
from tests.support.pages import next_in_link_header
from tests.support.processes import ROOT

URL = "http://a.test/list?page=1"
MOST_CPU_SECONDS = 2  # For one input of some kilobytes, which normally takes a millisecond.
ODDITIES = [
    *(bytes([byte]) for byte in b"\0\t\n\r \"'\\,;:=-*$%#&<>[]{}()/.@~\x1b\x80\xff"),
    *(
        b"0",
        b"-1",
        b"1e999",
        b"nan",
        b"inf",
        b"1e" + b"9" * 30,
        b"9" * 30,
        b"9" * 5000,
        b"true",
        b"null",
        b"[]",
        b"{}",
    ),
    *(b"\\ud800", b"\\u0000", b"\xef\xbb\xbf", b"\xff\xfe", b"http://[", "²٣İ".encode()),
]


def headers(data, path):
    lines = (line.partition(":") for line in data.decode("latin-1").split("\n"))
    given = {name: value.strip() for name, _, value in lines}
    for status in (200, 429):
        answer = read_answer(status, given, 1.8e9)
        assert answer.retry_after is None or 0 < answer.retry_after <= LONGEST_WAIT
        assert all(q.remaining >= 0 and 0 <= q.resets_in <= LONGEST_WAIT for q in answer.quotas)


def link(data, path):
    assert next_in_link_header(URL, [data]) != ""


def pages(data, path):
    with suppress(SourceError):
        parsed = Pages.parse(data.decode(errors="surrogateescape"))
        assert parsed.count or parsed.open_from


def recipe(data, path):
    with suppress(UsageError):
        assert json_line(Job.of({"recipe": str(path)}).values)


def schedule(data, path):
    with suppress(UsageError):
        assert all(read_schedule(path))


def sitemap(data, path):
    with suppress(SourceError):
        assert all(isinstance(location.url, str) for location in read_sitemap(data))


def robots(data, path):
    rules = RobotsRules(data, "politecrawler")
    assert rules.allows("http://a.test/private/" + "a" * 50) in (True, False)
    assert rules.cap is None or rules.cap.rate > 0


def url_file(data, path):
    with suppress(SourceError):
        assert all(isinstance(listed.text, str) for listed in UrlFile(path))


def failed(data, path):
    with suppress(SourceError):
        for line in failed_file.read_lines(path):
            assert line.text.encode()
            with suppress(ValueError):
                codec.decode(line.record or {}, _Spider("list_pages"))


class _Spider(Spider):
    def page_failed(self, failure):
        pass


def _files(*patterns):
    return [path.read_bytes() for pattern in patterns for path in sorted(ROOT.glob(pattern))]


def _workbook():
    write_xlsx(lambda: iter([{"url": URL}]), file := io.BytesIO(), {})
    return file.getvalue()


_SITEMAP = (
    b'<?xml version="1.0" encoding="UTF-8"?><urlset><url><loc>http://a.test/</loc></url></urlset>'
)
_TABLE = f'name,url\r\n"a, b",{URL}\r\nc,{URL}\r\n'
VALID = {
    headers: [
        b"retry-after: Sun, 06 Nov 2033 08:49:37 GMT\ndate: Sun Nov  6 08:49:07 2033\nage: 3",
        b'ratelimit: "a";r=0;t=30\nratelimit-policy: "a";q=100;w=60\nretry-after: 2',
        b"ratelimit: limit=9, remaining=0, reset=5\nratelimit-policy: 9;w=10",
        b"x-ratelimit-limit: 5, 0\nx-ratelimit-remaining: 0, 0\nx-ratelimit-reset: 1800000009, 7",
        b"x-ratelimit-remaining-requests: 0\nx-ratelimit-reset-requests: 6m0s",
        b"ratelimit-remaining: 0;w=216\nx-shopify-shop-api-call-limit: 40/40",
        b"x-ratelimit-remaining: 0\nx-ratelimit-reset: 2027-01-15T08:05:00Z",
    ],
    link: [
        b'</p?a=1>; rel="prev first"; title="a, \\"b", <http://a.test/2>; rel=next; anchor="/list"',
        b"<//a.test/2>; title*=UTF-8'de'n%c3%a4chstes; rel*0=ne; rel*1=xt",
    ],
    pages: [b"1,3,5-9,0-980:20,1000-"],
    recipe: _files("examples/shop.toml", "examples/api.toml"),
    schedule: _files("examples/schedule.toml"),
    sitemap: [
        *(_SITEMAP, gzip.compress(_SITEMAP, mtime=0), f"{URL}\n{URL}".encode("utf-16")),
        b'<feed xmlns="http://www.w3.org/2005/Atom"><entry><link href="/a"/></entry></feed>',
    ],
    robots: [
        b"User-agent: *\nDisallow: /private/*a*b$\nAllow: /caf%C3%A9\nDisallow: /\xb9\xdc\n"
        b"Crawl-delay: 1.5\nRequest-rate: 5/10s\n"
    ],
    url_file: [
        *(_TABLE.encode(), _TABLE.encode("utf-16"), gzip.compress(_TABLE.encode(), mtime=0)),
        *(f"# list\n{URL}\n{URL}".encode(), f'[{{"url": "{URL}", "n": 1}}]'.encode(), _workbook()),
        f'{{"url": "{URL}"}}\n{{"url": "{URL}"}}\n'.encode(),
    ],
    failed: _files("tests/released/**/failed.jsonl"),
}


def mutated(dice, valid):
    if dice.random() < 0.1:
        return dice.randbytes(dice.randrange(200))
    data = bytearray(dice.choice(valid))
    for _ in range(dice.choice((1, 1, 2, 4))):
        start = dice.randrange(len(data) + 1)
        end = start + dice.choice((0, 1, 3, 20))
        if dice.random() < 0.4 and (words := list(re.finditer(rb'"[^"\n]*"|\w+', bytes(data)))):
            start, end = dice.choice(words).span()
        odd, piece = dice.choice(ODDITIES), data[start:end]
        choices = (
            odd,
            odd,
            b'"%b"' % odd,
            b"",
            dice.randbytes(1),
            odd[:9] * 3000,
            piece[:20] * 999,
        )
        data[start:end] = dice.choice(choices)
    return bytes(data)


def check(parser, data, folder):
    """Fail unless the parser answers or refuses, in its own words and quickly."""
    (path := folder / "input").write_bytes(data)
    began = time.process_time()
    parser(data, path)
    assert time.process_time() - began < MOST_CPU_SECONDS


def main(seconds, folder):
    for parser, valid in VALID.items():
        count, seen, until = 0, set(), time.process_time() + seconds / len(VALID)
        while time.process_time() < until:
            count, seed = count + 1, random.getrandbits(40)
            try:
                check(parser, mutated(random.Random(seed), valid), folder)
            except Exception as error:
                place = traceback.extract_tb(error.__traceback__)[-1]
                if (kind := (place.filename, place.lineno)) not in seen:
                    seen.add(kind)
                    print(f"{parser.__name__}, seed {seed}: {error!r:.150} at {kind}", flush=True)
        print(f"{parser.__name__}: {count:,} inputs, {len(seen)} faults", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(float(sys.argv[1]), Path(name))
