"""The JavaScript that runs inside a page, as the object `politeCrawler`."""

MARK = "data-polite-n"  # In a copy of the page, it numbers the elements.

SCRIPT = """(() => {
  const VOID = /^(area|base|br|col|embed|hr|img|input|link|meta|source|track|wbr)$/;
  const UNREAD = /^(script|style|noscript|template)$/;
  const ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"};
  const escaped = text => text.replace(/[&<>"]/g, character => ESCAPES[character]);
  let elements = [], changes = 0, skew = 0, atLast = [];

  const WATCHED = {subtree: true, childList: true, characterData: true, attributes: true};
  const observer = new MutationObserver(() => changes++);
  observer.observe(document, WATCHED);

  // The page's timers run on our clock, but a request that it signs needs the true time.
  const OwnDate = Date, now = () => OwnDate.now() + skew;
  window.Date = new Proxy(OwnDate, {
    construct: (kind, given, as) => Reflect.construct(kind, given.length ? given : [now()], as),
    get: (kind, name) => name === "now" ? now : kind[name],
  });

  const onFrame = requestAnimationFrame.bind(window);
  window.requestAnimationFrame = draw => onFrame(() => draw(performance.now()));

  function childrenOf(element) {
    if (element.shadowRoot) {
      observer.observe(element.shadowRoot, WATCHED);
      return element.shadowRoot.childNodes;
    }
    const slotted = element.localName === "slot" ? element.assignedNodes() : [];
    return slotted.length ? slotted : element.childNodes;
  }

  function write(node, parts, isShown) {
    if (node.nodeType === Node.TEXT_NODE) return parts.push(escaped(node.data));
    const tag = node.localName;
    if (node.nodeType !== Node.ELEMENT_NODE || UNREAD.test(tag)) return;
    parts.push(`<${tag} MARK="${elements.push(node) - 1}"`);
    if (isShown && !node.checkVisibility() && getComputedStyle(node).display === "none") {
      isShown = false;
      if (tag !== "head") parts.push(' style="display:none"');
    }
    for (const {name, value} of node.attributes) parts.push(` ${name}="${escaped(value)}"`);
    parts.push(">");
    if (VOID.test(tag)) return;
    for (const child of childrenOf(node)) write(child, parts, isShown);
    parts.push(`</${tag}>`);
  }

  function scrollersOf(element) {
    const found = [];
    for (let at = element; at; at = at.parentElement || at.getRootNode().host) {
      const scrolls = /auto|scroll/.test(getComputedStyle(at).overflowY);
      if (scrolls && at.scrollHeight > at.clientHeight) found.push(at);
    }
    return [...found, document.scrollingElement];
  }

  // Returns whether anything has moved.
  function scroll(numbers, move) {
    const rows = numbers.map(number => elements[number]).filter(row => row?.isConnected);
    const bottom = row => row.getBoundingClientRect().bottom;
    const lowest = rows.reduce((a, b) => bottom(b) >= bottom(a) ? b : a, rows[0] || document.body);
    const scrollers = scrollersOf(lowest), before = scrollers.map(each => each.scrollTop);
    move(lowest, scrollers);
    return scrollers.some((each, index) => each.scrollTop !== before[index]);
  }

  const by = share => (row, scrollers) => scrollers.forEach(
    each => each.scrollBy({top: share * each.clientHeight, behavior: "instant"}));

  window.politeCrawler = {
    changes: () => `${performance.timeOrigin} ${changes}`,
    setClock: time => { skew = Math.round(time - OwnDate.now()) },
    copy() {
      const parts = ["<!DOCTYPE html>"];
      elements = [];
      write(document.documentElement, parts, true);
      return [location.href, parts.join("").toWellFormed()];
    },
    drawn: () => new Promise(done => onFrame(() => onFrame(done))),
    toLast: rows => scroll(rows, (row, scrollers) => {
      row.scrollIntoView({block: "start", behavior: "instant"});
      atLast = scrollers.map(each => [each, each.scrollTop]);
    }),
    back: rows => scroll(rows, () => atLast.forEach(
      ([each, top]) => each.scrollTo({top, behavior: "instant"}))),
    down: rows => scroll(rows, by(0.8)),
    toTop: rows => scroll(rows, by(-1e6)),
    press(number) {
      const element = elements[number], how = {bubbles: true, cancelable: true, composed: true};
      for (const kind of ["pointerdown", "mousedown", "pointerup", "mouseup", "click"]) {
        element?.dispatchEvent(new PointerEvent(kind, {...how, view: window}));
      }
    },
  };
})()""".replace("MARK", MARK)
