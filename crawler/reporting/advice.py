"""Whether a run failed on its selectors, so that `extract` would serve better than `retry`."""

from crawler.ledger.plan import RunPlan


def suspect_selectors(plan: RunPlan, *, items: int, ok: int, unreadable: int) -> list[str]:
    """Return the arguments to mend. A few odd pages among good ones are more likely the site's."""
    if not unreadable or (items and unreadable < ok):
        return plan.unmatched
    given = plan.arguments
    # Without `items`, the fields make the row. With it, only a required one can fail a page.
    suspects = [
        name
        for name, spec in given.items()
        if name in ("lists", "items")
        or (name.startswith(("field.", "follow")) and "items" not in given)
        or (isinstance(spec, dict) and spec.get("required"))
    ]
    return list(dict.fromkeys([*suspects, *plan.unmatched]))
