"""Finding a page's list: how the time grows, and how often the list is the right one.

    python -m benchmarks.detection
    python -m benchmarks.detection pages.warc.gz labels.jsonl

A label is a line of JSON with a page's `url`, and `next` (the URLs that count as its next page, or
none) or `rows` (for each row, a part of its link and a part of its text).
"""

import gc
import json
import sys
import time
import tracemalloc
from collections import defaultdict
from dataclasses import replace
from functools import partial
from pathlib import Path
from urllib.parse import unquote, urldefrag

from crawler.detection.choice import choose, revise
from crawler.detection.tables import find_tables
from crawler.extraction.extractor import Extractor
from crawler.extraction.fields import Field
from crawler.extraction.page import Page
from crawler.extraction.selectors import Selector
from crawler.inspection.findings import inspect_page
from crawler.inspection.pages import saved_pages

ROW = '<tr><td><a href="/{0}">Item {0}</a></td><td>{0}.50</td><td>2024-05-01</td></tr>'
CARD = '<div class="card"><img src="/{0}.png"><h3><a href="/{0}">Item {0}</a></h3><b>${0}</b></div>'
TERM = "<dt>Item {0}</dt><dd>What item {0} is for.</dd>"
MOST_BYTES = 2**30
LEAST_RECALL = 0.9  # Of a page's labelled rows.
MOST_IN_ROW = 4  # A row that holds more labelled rows than this holds none of them properly.
MOST_AROUND = 200  # Characters that a cell may have beside the labelled text.


def html(before, row, after, count):
    rows = "".join(map(row.format, range(count)))
    return Page("http://127.0.0.1/", f"<html><body>{before}{rows}{after}</body></html>", False)


def api(count):
    rows = [{"id": n, "name": f"Item {n}", "maker": {"id": n % 7}} for n in range(count)]
    return Page("http://127.0.0.1/", json.dumps({"results": rows}), True)


def wide(count):
    header = "".join(f"<th>Day {n}" for n in range(count))
    row = "<tr>" + "".join(f"<td>{n}.{{0}}" for n in range(count)) + "</tr>"
    return html(f"<table><tr>{header}</tr>", row, "</table>", 50)


PAGES = {
    "table": partial(html, "<table><tr><th>Name<th>Price<th>Date</tr>", ROW, "</table>"),
    "cards": partial(html, "<main>", CARD, "</main>"),
    "definitions": partial(html, "<dl>", TERM, "</dl>"),
    "JSON": api,
}


def seconds(work, page, repeats):
    """Each turn gets a copy of the page, which it has to parse."""
    times = []
    for _ in range(3):
        gc.collect()
        started = time.process_time()
        for _ in range(repeats):
            work(replace(page))
        times.append((time.process_time() - started) / repeats)
    return min(times)


def peak_bytes(page):
    tracemalloc.start()
    assert find_tables(replace(page))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak


def cost_of_revising(page):
    """Return what `revise` adds to reading a page that leaves nothing over, as a share of that."""
    choice, _ = choose(page)
    fields = tuple(Field.parse(name, text) for name, text in choice.items() if name != "items")
    extractor = Extractor(Selector.parse("items", choice["items"]), fields)

    def read(page):
        extractor.listing(page, paging=True)

    def revise_and_read(page):
        assert revise(page, choice) is choice
        read(page)

    return seconds(revise_and_read, page, 20) / seconds(read, page, 20) - 1


def plain(url):
    return url and unquote(urldefrag(url)[0]).replace("+", " ")


def recall(rows, labelled):
    """Return the share of the labelled rows that have their link and their text in one row."""
    wanted, found = set(map(tuple, labelled)), set()
    for row in rows:
        cells = [" ".join(unquote(str(value)).split()) for value in row.values() if value]
        links = [cell for cell in cells if cell.startswith("http")]
        texts = [cell for cell in cells if cell not in links]
        held = {
            (link, text)
            for link, text in wanted
            if any(link in cell for cell in links)
            and any(text in cell and len(cell) < len(text) + MOST_AROUND for cell in texts)
        }
        if len(held) <= MOST_IN_ROW:
            found |= held
    return len(found) / len(wanted)


def verdicts(label, answer):
    """Yield each kind of thing that a label states, and whether `inspect` agrees."""
    if label.get("rows"):
        yield "rows", bool(answer) and recall(answer["rows"], label["rows"]) >= LEAST_RECALL
    if "next" in label:
        right = [plain(url) for url in label["next"] or [None]]
        kind = "next" if label["next"] else "no next"
        yield kind, bool(answer) and plain(answer["next_url"]) in right


def score(warc, labels_file):
    lines = Path(labels_file).read_text(encoding="utf-8").splitlines()
    labels = [json.loads(line) for line in lines if line.strip()]
    urls = {plain(label["url"]) for label in labels}
    answers = {
        plain(page.url): inspect_page(page, None, None).as_json()
        for page in saved_pages(Path(warc), None, MOST_BYTES)
        if plain(page.url) in urls
    }
    results = defaultdict(list)
    for label in labels:
        for kind, is_right in verdicts(label, answers.get(plain(label["url"]))):
            results[kind].append(is_right)
            if not is_right:
                print(f"Wrong {kind}: {label['url']}")
    for kind, found in results.items():
        print(f"{kind}: {sum(found)}/{len(found)} pages right")


def measure():
    print(f"{'':12}{'ms':>9}{'tenfold':>9}{'time':>9}{'memory':>9}{'revise':>9}")
    kinds = [(name, make_page, 200) for name, make_page in PAGES.items()]
    for name, make_page, count in [*kinds, ("40 columns", wide, 40)]:
        small, large = make_page(count), make_page(10 * count)
        # The small page is read many times, so that it pays for collecting its garbage too.
        times = seconds(find_tables, small, 10) * 1000, seconds(find_tables, large, 1) * 1000
        figures = (*times, times[1] / times[0], peak_bytes(large) / peak_bytes(small))
        columns = "".join(f"{figure:9.1f}" for figure in figures)
        print(f"{name:12}{columns}{cost_of_revising(small):9.0%}")


if __name__ == "__main__":
    if len(sys.argv) == 1:
        measure()
    elif len(sys.argv) == 3:
        score(*sys.argv[1:])
    else:
        sys.exit(__doc__)
