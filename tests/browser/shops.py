"""Lists that real libraries build, and the servers behind them."""

import hashlib
import hmac
import json
import time
from base64 import b64decode, b64encode
from pathlib import Path

from tests.support.site import Reply, as_json, status

LIBRARIES = Path(__file__).with_name("libraries") / "node_modules"
REACT = ("react/umd/react.production.min.js", "react-dom/umd/react-dom.production.min.js")
VUE = ("vue/dist/vue.global.prod.js",)
AUTO = {"items": "auto", "next": "auto", "render": "auto"}
_KINDS = ("Lamp", "Chair", "Kettle", "Rug", "Clock", "Vase", "Shelf")


def product(number):
    name = f"{_KINDS[number % len(_KINDS)]} model {number}"
    return {"id": 5000 + 7 * number, "name": name, "cents": 150 + 37 * number}


def names_in(work):
    """Return the product that each row names, in whichever column."""
    rows = work.lines("items")
    return [next(v for v in row.values() if " model " in str(v)) for row in rows]


class Shop:
    """A page with a script, and `api` behind it. Give it to a Site."""

    libraries = ()
    body = '<div id="app"></div>'
    script = ""

    def __init__(self, count=34, size=10):
        self.rows, self.size = [product(n) for n in range(1, count + 1)], size
        self.names = [row["name"] for row in self.rows]
        self.mishap = lambda hit: None

    def __call__(self, hit):
        if reply := self.mishap(hit):
            return reply
        if hit.path.startswith("/lib/"):
            source = (LIBRARIES / hit.path.removeprefix("/lib/")).read_bytes()
            return Reply(source, headers={"Content-Type": "text/javascript"})
        if hit.path == "/shop":
            return self.page()
        return self.api(hit) if hit.path.startswith("/api") else status(404)

    def page(self):
        scripts = "".join(f'<script src="/lib/{name}"></script>' for name in self.libraries)
        return (
            f"<!doctype html><html><head><title>Shop</title></head><body><h1>Shop</h1>{self.body}"
            f"{scripts}<script>const SIZE = {self.size};"
            f"const price = row => '$' + (row.cents / 100).toFixed(2);{self.script}</script>"
            "</body></html>"
        )

    def api(self, hit):
        return as_json(self.answer(hit.page))

    def answer(self, page):
        start = (page - 1) * self.size
        more = start + self.size < len(self.rows)
        return {"products": self.rows[start : start + self.size], "hasMore": more}


class DataTables(Shop):
    libraries = ("jquery/dist/jquery.min.js", "datatables.net/js/dataTables.min.js")
    body = '<table id="t"><thead><tr><th>Number<th>Name<th>Price</thead></table>'
    script = """new DataTable('#t', {serverSide: true, ajax: '/api', pageLength: SIZE, columns: [
        {data: 'id'}, {data: 'name'}, {data: 'cents', render: (_, how, row) => price(row)}]})"""

    def api(self, hit):
        start, length, draw = (int(hit.query[name]) for name in ("start", "length", "draw"))
        counts = dict.fromkeys(("recordsTotal", "recordsFiltered"), len(self.rows))
        return as_json({"draw": draw, **counts, "data": self.rows[start : start + length]})


class VueLoadMore(Shop):
    """It also fetches suggestions, which have the same names, and wants a token in a header."""

    libraries, token, refusal = VUE, "first-token", 401
    body = """<div id="app"><ul><li class="card" v-for="row in rows" :key="row.id">
        <h2>{{ row.name }}</h2><span class="price">{{ price(row) }}</span></li></ul>
        <button v-if="more" :disabled="busy" @click="load">Load more</button></div>"""
    fetching = "fetch('/api?page=' + page, {headers: {'X-Shop-Token': TOKEN}})"

    @property
    def script(self):
        return """const TOKEN = '%s', get = page => %s; fetch('/api/suggestions');
        Vue.createApp({
          data: () => ({rows: [], page: 0, more: false, busy: false}),
          mounted() { this.load() },
          methods: {price, async load() {
            this.busy = true;
            try {
              const answer = await (await get(this.page + 1)).json();
              this.rows.push(...answer.products); this.more = answer.hasMore; this.page++;
            } catch { this.more = false }
            this.busy = false;
          }},
        }).mount('#app')""" % (self.token, self.fetching)  # noqa: UP031

    def api(self, hit):
        if hit.path == "/api/suggestions":
            return as_json([{"name": name} for name in self.names[:60]])
        return super().api(hit) if self.allows(hit) else status(self.refusal)

    def allows(self, hit):
        return hit.headers.get("X-Shop-Token") == self.token


class Signed(VueLoadMore):
    libraries, refusal = (*VUE, "crypto-js/crypto-js.js"), 403
    fetching = """{ const text = `page=${page}&time=${Date.now()}`;
        return fetch(`/api?${text}&signature=${CryptoJS.HmacSHA256(text, 'key')}`) }"""

    def allows(self, hit):
        text = f"page={hit.page}&time={hit.query.get('time')}"
        signature = hmac.new(b"key", text.encode(), hashlib.sha256).hexdigest()
        is_signed = hit.query.get("signature") == signature
        return is_signed and abs(int(hit.query["time"]) / 1000 - time.time()) < 60


class ReactScroll(Shop):
    libraries = REACT
    script = """const h = React.createElement, query = `query Shop($after: String) {
        products(first: ${SIZE}, after: $after) {
          edges { node { id name cents } } pageInfo { endCursor hasNextPage } } }`;
      function List() {
        const [rows, setRows] = React.useState([]), end = React.useRef();
        const [info, setInfo] = React.useState({hasNextPage: true, endCursor: null});
        React.useEffect(() => {
          if (!info.hasNextPage) return;
          const watcher = new IntersectionObserver(async ([seen]) => {
            if (!seen.isIntersecting) return;
            watcher.disconnect();
            const answer = await fetch('/api/graphql', {
              method: 'POST', headers: {'Content-Type': 'application/json'},
              body: JSON.stringify({query, variables: {after: info.endCursor}})});
            const {edges, pageInfo} = (await answer.json()).data.products;
            setRows(rows => [...rows, ...edges.map(edge => edge.node)]); setInfo(pageInfo);
          });
          watcher.observe(end.current);
          return () => watcher.disconnect();
        }, [info]);
        return h('main', null, rows.map(row => h('article', {key: row.id, style: {height: 120}},
          h('h2', null, row.name), h('p', null, price(row)))), h('div', {ref: end}));
      }
      ReactDOM.createRoot(app).render(h(List))"""

    def api(self, hit):
        after = json.loads(hit.body)["variables"].get("after")
        start = int(b64decode(after).decode().removeprefix("row:")) if after else 0
        end = min(start + self.size, len(self.rows))
        cursor = b64encode(f"row:{end}".encode()).decode()
        info = {"endCursor": cursor, "hasNextPage": end < len(self.rows)}
        edges = [{"node": row} for row in self.rows[start:end]]
        return as_json({"data": {"products": {"edges": edges, "pageInfo": info}}})


class Virtualised(Shop):
    """Only the rows in sight are in the page, and the answer is unreadable."""

    libraries = (*REACT, "react-window/dist/index-prod.umd.js")
    script = """const h = React.createElement;
      fetch('/api').then(answer => answer.text()).then(text => {
        const rows = JSON.parse(atob(text));
        const Row = ({index, style}) => h('div', {style, className: 'row'},
          h('b', null, rows[index].name), ' ', h('i', null, price(rows[index])));
        ReactDOM.createRoot(app).render(h(ReactWindow.FixedSizeList,
          {height: 400, width: 600, itemSize: 40, itemCount: rows.length}, Row));
      })"""

    def api(self, hit):
        return Reply(b64encode(json.dumps(self.rows).encode()), 200, {"Content-Type": "text/plain"})
