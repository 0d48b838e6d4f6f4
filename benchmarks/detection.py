"""How the time to find a page's list grows with its rows: python -m benchmarks.detection"""

import gc
import json
import time
from functools import partial

from crawler.detection.tables import find_tables
from crawler.extraction.page import Page

ROW = '<tr><td><a href="/{0}">Item {0}</a></td><td>{0}.50</td><td>2024-05-01</td></tr>'
CARD = '<div class="card"><img src="/{0}.png"><h3><a href="/{0}">Item {0}</a></h3><b>${0}</b></div>'
TERM = "<dt>Item {0}</dt><dd>What item {0} is for.</dd>"


def html(before, row, after, count):
    rows = "".join(map(row.format, range(count)))
    return Page("http://127.0.0.1/", f"<html><body>{before}{rows}{after}</body></html>", False)


def api(count):
    rows = [{"id": n, "name": f"Item {n}", "maker": {"id": n % 7}} for n in range(count)]
    return Page("http://127.0.0.1/", json.dumps({"results": rows}), True)


PAGES = {
    "table": partial(html, "<table><tr><th>Name<th>Price<th>Date</tr>", ROW, "</table>"),
    "cards": partial(html, "<main>", CARD, "</main>"),
    "definitions": partial(html, "<dl>", TERM, "</dl>"),
    "JSON": api,
}


def seconds(make_page, count):
    """Small pages are read many times over, so that they pay for collecting their garbage too."""
    page, repeats, times = make_page(count), 10_000 // count, []
    for _ in range(3):
        gc.collect()
        started = time.process_time()
        for _ in range(repeats):
            assert find_tables(page)[0].row_count == count
        times.append((time.process_time() - started) / repeats)
    return min(times)


def main():
    print(f"{'ms':12}{'50 rows':>9}{'1,000':>9}{'10,000':>9}{'growth':>9}")
    for name, make_page in PAGES.items():
        times = [seconds(make_page, count) * 1000 for count in (50, 1000, 10_000)]
        figures = (*times, times[2] / times[1])
        print(f"{name:12}", *(f"{figure:9.1f}" for figure in figures), sep="")


if __name__ == "__main__":
    main()
