"""From a seed to a site. Plans are drawn until one makes sense and is fair to its mishap."""

from random import Random

from tests.sites.languages import LANGUAGES
from tests.sites.layouts import CARDS
from tests.sites.mishaps import MISHAPS, Spell
from tests.sites.paging import STYLES, Scroll
from tests.sites.plan import Plan
from tests.sites.rows import MOVING, ODDITIES
from tests.sites.site import Site

SEARCHES = "oak", "brass", "blue glass", "wool", "tin"
SHARE_WITHOUT_MISHAP = 0.25


def make_site(seed):
    rng = Random(seed)
    [mishap] = rng.choices(MISHAPS, [mishap.weight for mishap in MISHAPS])
    if rng.random() < SHARE_WITHOUT_MISHAP:
        mishap = None
    kind = mishap and rng.choice(mishap.kinds)
    is_empty = not mishap and rng.random() < 0.08
    while True:
        plan = draw_plan(rng)
        if plan.is_empty != is_empty or not makes_sense(plan):
            continue
        if not mishap:
            return Site(seed, plan, None, rng)
        if is_fair(spell := draw_spell(rng, plan, mishap, kind)):
            return Site(seed, plan, spell, rng)


def draw_count(rng, size):
    few, full = rng.randint(2, size - 1), size * rng.randint(2, 6)
    many = size * rng.randint(2, 7) + rng.randint(1, size - 1)
    long = size * rng.randint(10, 13) + rng.randint(0, size - 1)
    return rng.choice([0, 1, few, size, size + 1, full, full, many, many, many, long])


def draw_plan(rng):
    [style] = rng.choices(list(STYLES), list(STYLES.values()))
    layout, size = rng.choice(style.layouts), rng.choice([5, 8, 10, 10, 20, 25])
    has_searches = style.takes_searches and rng.random() < 0.2
    searches = rng.sample(SEARCHES, rng.randint(2, 5)) if has_searches else [""]
    is_closed = style.is_range and not has_searches and rng.random() < 0.2
    return Plan(
        language=rng.choice(LANGUAGES),
        style=style,
        layout=layout,
        size=size,
        counts={search: draw_count(rng, size) for search in searches},
        claim=rng.choice(layout.claims),
        ending=rng.choice(style.endings),
        oddity=rng.choice(ODDITIES) if rng.random() < 0.3 else None,
        has_sidebar=rng.random() < 0.5,
        is_auto=rng.random() < 0.75,
        follow=rng.choice(["a", "a", "auto"]) if rng.random() < 0.2 else None,
        last_asked=rng.randint(2, 6) if is_closed else None,
    )


def makes_sense(plan):
    layout, most, is_html = plan.layout, max(plan.counts.values()), plan.layout.medium == "html"
    overshoots = plan.last_asked and plan.pages("") < plan.last_asked
    faults = [
        plan.is_auto and most < layout.fewest_for_auto,
        not plan.is_auto and not layout.fields,
        not plan.is_auto and plan.style.sends_fragments,
        not plan.is_auto and plan.oddity in (*MOVING, "a rare column"),
        plan.oddity in MOVING and (plan.style.sends_fragments or most <= plan.size),
        plan.oddity in ("badges", "adverts", "a pinned row") and not is_html,
        plan.follow and (not is_html or sum(plan.counts.values()) > 45 or most < 2),
        plan.ending == "notice" and not is_html,
        plan.ending == "suggestions" and layout is not CARDS,
        plan.ending == "endless" and not plan.states_total,
        plan.is_empty and not is_html and plan.claim != "total",
        overshoots and (plan.ending != "repeats" or plan.is_empty),
    ]
    return not any(faults)


def draw_spell(rng, plan, mishap, kind):
    search = rng.choice([search for search, count in plan.counts.items() if count])
    page = rng.randint(1, plan.pages(search))
    spell = Spell(mishap, plan, kind, rng.choice(mishap.scopes), search, page)
    if kind == "once":
        spell.requests = 1
    elif kind == "passing" and rng.random() < 0.5:
        spell.requests = rng.choice([1, 1, 2])
    elif kind == "passing":
        spell.seconds = rng.choice([0.3, 0.6, 0.9])
    return spell


def is_fair(spell):
    plan, is_passing = spell.plan, spell.kind == "passing"
    if spell.scope == "site" and spell.seconds > 1:
        return False
    # A site that is down from the start has no list that could break off.
    lists = sum(count >= 3 for search, count in plan.counts.items() if search != spell.search)
    has_begun = spell.page > 1 or lists or spell.scope == "details"
    if not (is_passing or has_begun or spell.mishap.spares_rows):
        return False
    # Only a total shows that a scroll did not move on during an answer that failed.
    is_scroll = isinstance(plan.style, Scroll)
    if is_passing and is_scroll and (spell.mishap.spares_rows or not plan.states_total):
        return False
    # Only its wording tells "140 results" from "About 140 results".
    is_worded = plan.layout.medium == "html" and plan.claim == "total"
    if is_worded and plan.counts[spell.search] % 10 == 0:
        return False
    return spell.mishap.fits(spell)
