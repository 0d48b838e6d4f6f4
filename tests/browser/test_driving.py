"""Lists that must be driven, all in one run, so that they also take turns in the tab."""

import time

import pytest

from tests.browser.shops import Shop, Virtualised
from tests.support.site import as_json, status

pytestmark = pytest.mark.usefixtures("needs_browser")
COMMON = """let page = 0;
  const cards = rows => rows.map(row => `<div class="row" style="height: ${HEIGHT}px">
    <b>${row.name}</b> <i class="ago">0 s ago</i></div>`).join('');
  const next = () => fetch(`/api/${LIST}?page=${++page}`).then(answer => answer.json());
  const append = answer => app.insertAdjacentHTML('beforeend', cards(answer.products));"""
SCROLL = """let busy = false; const more = () => busy || (busy = true, next().then(answer => {
    append(answer); busy = !answer.products.length }));
  onscroll = () => innerHeight + scrollY > document.body.offsetHeight - 20 && more(); more();"""
# The height of a row, what follows the list, and the script.
LISTS = {
    # Each page takes the place of the last, after a notice that looks like a row.
    "next": (20, '<div class="pager"><span id="on">Next</span></div>', """
      const turn = () => {
        app.innerHTML = '<div class="row"><b>Loading</b></div>';
        setTimeout(() => next().then(answer => {
          app.innerHTML = cards(answer.products); on.hidden = !answer.hasMore }), 1800);
      };
      on.onclick = turn; turn()"""),
    # The rows that are there keep changing.
    "ticking": (20, '<button id="on">Show more</button>', """let ticks = 0;
      setInterval(() => document.querySelectorAll('.ago').forEach(
        ago => ago.textContent = ticks + ' s ago', ticks++), 1000);
      on.onclick = () => next().then(answer => { append(answer); answer.hasMore || on.remove() });
      on.click()"""),
    # Its first rows do not fill the window, and an outage looks like its end.
    "outage": (60, "", SCROLL),
    "broken": (200, "", SCROLL),
    # It has only the rows in sight, and draws them some time after the last scroll.
    "late": (50, "", """app.style = 'height: 100px; overflow: auto';
      app.innerHTML = '<div style="height: 550px; box-sizing: border-box"></div>';
      let rows = [], timer;
      const draw = (first = Math.floor(app.scrollTop / 50)) => {
        app.firstChild.style.paddingTop = first * 50 + 'px';
        app.firstChild.innerHTML = cards(rows.slice(first, first + 3));
      };
      app.onscroll = () => { clearTimeout(timer); timer = setTimeout(draw, 900) };
      Promise.all([next(), next(), next()]).then(all => {
        rows = all.flatMap(answer => answer.products); draw() })"""),
}  # fmt: skip


def test_driven_lists_give_every_row_once_or_say_where_they_broke_off(work, serve):
    shop, virtualised = Shop(count=11, size=5), Virtualised(count=30)

    def respond(hit):
        name = hit.path.rpartition("/")[2]
        if hit.path.startswith("/api/"):
            if (name, hit.page, hit.nth) == ("outage", 3, 1):
                return as_json({"products": [], "hasMore": False})
            return status(500) if (name, hit.page) == ("broken", 2) else shop.api(hit)
        if name in LISTS:
            height, foot, script = LISTS[name]
            page = Shop()
            page.body += foot
            page.script = f"const HEIGHT = {height}, LIST = '{name}'; {COMMON} {script}"
            return page.page()
        return virtualised(hit)

    site = serve(respond)
    urls = work.write("urls.txt", [f"{site.url}/{name}" for name in [*LISTS, "shop"]])
    options = {"next": "auto", "render": "auto", "RETRY_TIMES": 0}
    work.crawl(file=urls, items=".row", field__name="b", **options, code=4)

    read = {}
    for row in work.lines("items"):
        read.setdefault(row["url"].rpartition("/")[2], []).append(row["name"])
    whole = dict.fromkeys(("next", "ticking", "outage", "late"), shop.names)
    assert read == whole | {"shop": virtualised.names, "broken": shop.names[:5]}
    (failure,) = work.lines("failed")
    assert failure["url"].endswith("/broken")
    assert "/api/broken?page=2" in failure["error"]


def test_a_page_is_still_drawn_after_a_long_wait_and_has_the_true_date(work, serve):
    shop = Shop(count=5, size=5)
    shop.script = f"""const HEIGHT = 20, LIST = Math.round(Date.now() / 1000); {COMMON}
      const frame = () => new Promise(requestAnimationFrame);
      next().then(async answer => {{ for (const _ of "12345") await frame(); append(answer) }})"""

    def respond(hit):
        if not hit.path.startswith("/api/"):
            return shop.page()
        time.sleep(20)  # Longer than the page is given on its own clock.
        return shop.api(hit)

    site, began = serve(respond), time.time()
    work.crawl(url=site.url, items=".row", field__name="b", render="always")
    assert [row["name"] for row in work.lines("items")] == shop.names
    assert began - 1 < int(site.hits[-1].path.rpartition("/")[2]) < time.time() + 60
