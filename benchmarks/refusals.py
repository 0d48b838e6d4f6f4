"""Refusals in many forms (nginx at 10/s, burst 5), and errors that are not refusals."""

import random
from functools import partial

from benchmarks.harness import hit_count
from benchmarks.limiters.servers import AS_429, BURST, LIMIT, nginx
from benchmarks.trials import CEILING, LIST, PLAIN, Content, run_side_by_side, run_trial

HTML_ROWS, JSON_ROWS = Content(with_items=True), Content(with_items=True, as_json=True)
JSON_TYPE = "default_type application/json;"
SLOW_DOWN = "return 200 '<!doctype html><title>Too many requests</title><p>Too many requests</p>';"
NO_ROWS = "return 200 '<!doctype html><title>A list</title><ul></ul>';"
NO_JSON_ROWS = """return 200 '{"data": []}';"""
TO_BLOCKED = "return 302 /blocked;"
OTHER_PAGES = """
    location = / { return 200 '<!doctype html><title>Home</title><p>Welcome to the shop.</p>'; }
    location = /blocked { return 200 '<!doctype html><title>Sorry</title><p>Not available.</p>'; }
"""
ERROR_SHARE = 0.3
BAN_AFTER = 50  # Requests.


def refusing_with_status(status):
    server = partial(nginx, rules=f"{BURST} limit_req_status {status};")
    return lambda name: run_trial(name, server).pace(LIMIT)


def refusing_with(answer, content=PLAIN):
    kind = JSON_TYPE if content.as_json else ""
    server = partial(
        nginx,
        rules=f"{kind} {BURST} {AS_429} error_page 429 = @refuse;",
        server=f"location @refuse {{ {kind} {answer} }} {OTHER_PAGES}",
    )
    return lambda name: run_trial(name, server, content=content).pace(LIMIT)


def random_503(name):
    """No limit, so "used" is the share of the ceiling."""
    server = partial(
        nginx,
        rules="if ($unlucky) { return 503; }",
        http="split_clients $request_id $unlucky { 5% 1; * 0; }",
    )
    return run_trial(name, server, pages=2000).pace(CEILING)


def extra_requests(trial):
    """Beyond one for each page."""
    extra = len(trial.hits) - trial.pages
    elsewhere = sum(not hit.uri.startswith(LIST) for hit in trial.hits)
    return f"extra requests {extra} = {extra / trial.pages:.1%}, {elsewhere} off the list"


def honest_errors(answer):
    """No limit, and some pages always give `answer`."""

    def server(folder):
        pages = sorted((folder / "pages").iterdir())
        for page in random.Random(1).sample(pages, round(ERROR_SHARE * len(pages))):
            page.unlink()
        rules = f"if (!-f $document_root/pages/$arg_page) {{ {answer} }}"
        return nginx(folder, rules, server=OTHER_PAGES)

    def case(name):
        clean, trial = run_trial(f"{name}-error-free", nginx), run_trial(name, server)
        usual, rate = (run.per_second(len(run.hits)) for run in (clean, trial))
        return (
            f"pages {trial.real}/{trial.pages - round(ERROR_SHARE * trial.pages)}"
            f"  rate kept {rate / usual:.1%} ({rate:.1f} of {usual:.1f}/s)"
            f"  {extra_requests(trial)}  {trial.counts()}"
        )

    return case


def alike(content):
    def case(name):
        trial = run_trial(name, nginx, content=content)
        return f"pages {trial.real}/{trial.pages}  {extra_requests(trial)}  {trial.counts()}"

    return case


def banning(answer):
    """No limit, but from some moment on every page gives `answer`, even those served before."""
    rules = f"if (-f $document_root/banned) {{ {answer} }}"

    def ban(folder):
        if hit_count(folder) >= BAN_AFTER:
            (folder / "banned").touch()

    def case(name):
        trial = run_trial(name, partial(nginx, rules=rules, server=OTHER_PAGES), meanwhile=ban)
        first = next((n for n, hit in enumerate(trial.hits) if hit.status != 200), None)
        if first is None:
            raise RuntimeError("the crawl ended before the ban began")
        return (
            f"pages {trial.real}/{first}  false {trial.false}"
            f"  further requests {len(trial.hits) - first}  {trial.counts()}"
        )

    return case


NEAR_THE_CEILING = {
    "honest-404": honest_errors("return 404;"),
    "honest-403": honest_errors("return 403;"),
    "honest-redirect": honest_errors("return 302 /;"),
    "random-503": random_503,
}
CASES = {
    "ban-403": banning("return 403;"),
    "ban-redirect": banning(TO_BLOCKED),
    **{f"status-{code}": refusing_with_status(code) for code in (403, 420, 509, 500, 502, 444)},
    "words-plain": refusing_with(SLOW_DOWN),
    "words-items": refusing_with(SLOW_DOWN, HTML_ROWS),
    "empty-page": refusing_with(NO_ROWS, HTML_ROWS),
    "empty-json": refusing_with(NO_JSON_ROWS, JSON_ROWS),
    "redirect": refusing_with(TO_BLOCKED),
    "alike-plain": alike(Content(alike=True)),
    "alike-items": alike(Content(alike=True, with_items=True)),
    **NEAR_THE_CEILING,
}

if __name__ == "__main__":
    run_side_by_side(__doc__, CASES, alone=NEAR_THE_CEILING)
