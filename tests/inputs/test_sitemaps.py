"""Sitemaps and feeds, as sites serve them."""

import gzip

import pytest

from crawler.common.textfile import SourceError
from crawler.sources.sitemaps import read_sitemap

URLS = A, B = ["http://a.test/1", "http://a.test/商品"]
LINES = f"{A}\n{B}\n"
URLSET = f"""<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:i="urn:image">
<url><loc> {A} </loc><i:image><i:loc>http://a.test/x.png</i:loc></i:image></url>
<url><loc><![CDATA[{B}]]></loc></url></urlset>"""
RSS = f"""<rss version="2.0" xmlns:a="http://www.w3.org/2005/Atom"><channel>
<link>http://a.test/</link><image><link>http://a.test/logo</link></image>
<item><guid>http://a.test/?p=1</guid><a:link href="http://a.test/x"/><link>{A}</link></item>
<item><guid>{B}</guid></item></channel></rss>"""
RSS_1 = f"""<r:RDF xmlns:r="urn:rdf" xmlns="http://purl.org/rss/1.0/">
<channel><link>http://a.test/</link></channel>
<item><link>{A}</link></item><item><link>{B}</link></item></r:RDF>"""
ATOM = f"""<feed xmlns="http://www.w3.org/2005/Atom"><link href="http://a.test/"/>
<entry><link rel="edit" href="http://a.test/edit"/><link href="{A}"/></entry>
<entry><link rel="alternate" href="{B}"/><source><link href="http://b.test/"/></source></entry>
</feed>"""


def declaring(encoding, before=""):
    return f"{before}<?xml version='1.0' encoding='{encoding}'?>{URLSET}".encode(encoding)


PACKED = gzip.compress(URLSET.encode())
SERVED = {
    "urlset": URLSET.encode(),
    "rss": RSS.encode(),
    "rss 1.0": RSS_1.encode(),
    "atom": ATOM.encode(),
    **{name: declaring(name) for name in ("gb2312", "big5", "shift_jis", "euc-kr", "utf-16")},
    "padded": declaring("utf-8", "\ufeff\r\n "),
    "padded gbk": declaring("gbk", "\n\n"),
    "lines": LINES.encode("utf-8-sig"),
    "lines in utf-16": LINES.encode("utf-16"),
    "lines from an old Mac": LINES.replace("\n", "\r").encode(),
    **{f"gzip, then {end}": PACKED + end for end in (b"", b"\n", b"\0\0", b"<!-- cached -->")},
    "two gzip members": gzip.compress(b"<") + gzip.compress(URLSET[1:].encode()),
}


@pytest.mark.parametrize("name", SERVED)
def test_every_form_gives_the_same_pages(name):
    assert list(read_sitemap(SERVED[name])) == [(url, False) for url in URLS]


@pytest.mark.parametrize(
    "body",
    [URLSET.encode(), RSS.encode(), ATOM.encode(), PACKED, gzip.compress(LINES.encode())],
    ids=["urlset", "rss", "atom", "gzip", "gzipped lines"],
)
def test_a_sitemap_cut_off_anywhere_is_an_error(body):
    for length in range(len(body)):
        with pytest.raises(SourceError):
            list(read_sitemap(body[:length]))


@pytest.mark.parametrize(
    ("root", "entry", "url"),
    [
        ("urlset", f"<URL><LOC>{A}</LOC></URL>", A),
        ("urlset", f"<url>{A}</url>", A),
        ("urlset", "<url><loc>/relative</loc></url>", "/relative"),
        ("urlset", f"<url><link>{A}</link></url>", f"<url> {A}"),
        ("urlset", "<url><loc/></url>", "<url>"),
        ("rss", f"<item><link>{A}</link></item>", A),
        ("rss", f'<channel><item><link> </link><link href="{A}"/></item></channel>', A),
        ("rss", f'<channel><item><guid isPermaLink="false">{A}</guid></item></channel>', A),
        ("rss", "<channel><item><title>Tea</title><guid>7</guid></item></channel>", "<item> Tea 7"),
        ("RDF", f'<item about="{A}"/>', A),
        ("feed", f"<entry><id>{A}</id></entry>", A),
        ("feed", f'<entry><link rel="http://iana.test/relation/alternate" href="{A}"/></entry>', A),
        ("feed", f'<entry><id>urn:1</id><link rel="edit" href="{A}"/></entry>', "<entry> urn:1"),
    ],
)
def test_no_entry_is_dropped(root, entry, url):
    assert list(read_sitemap(f"<{root}>{entry}</{root}>".encode())) == [(url, False)]


def test_an_entry_without_a_url_fails_in_the_crawl(work, serve):
    entries = "<item><link>{}/a</link></item><item><title>Tea</title></item>"
    site = serve(lambda hit: f"<rss>{entries.format(site.url)}</rss>" if hit.path == "/" else None)
    work.crawl(sitemap=site.url)
    assert site.targets == ["/", "/a"]
    assert [(line["url"], line["reason"]) for line in work.lines("failed")] == [
        ("<item> Tea", "invalid_url")
    ]


def test_a_wrong_checksum_is_an_error():
    with pytest.raises(SourceError, match="damaged"):
        list(read_sitemap(PACKED[:-8] + bytes(4) + PACKED[-4:]))


def test_the_entries_before_a_cut_are_read():
    lines = "".join(f"{A}/{number}\n" for number in range(5000))
    read = []
    with pytest.raises(SourceError, match="malformed"):
        read.extend(url for url, _ in read_sitemap(gzip.compress(lines.encode())[:5000]))
    assert len(read) > 1000
    assert read == lines.split()[: len(read)]
