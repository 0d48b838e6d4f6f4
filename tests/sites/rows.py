"""The true rows of a site, and what is wrong with a table that should hold them."""

import re
from collections import Counter
from itertools import product

COLUMNS = "name", "id", "town", "price", "weight"
MOVING = "a column comes", "a column goes", "columns move"
ODDITIES = *MOVING, "a rare column", "gaps", "badges", "adverts", "a pinned row"
SYLLABLES = "ka", "lo", "mi", "ru", "ve", "to", "sa", "ne", "bi", "du", "fo", "ga"
MODELS = ["".join(parts).title() for parts in product(SYLLABLES, repeat=3)]


class RowMaker:
    def __init__(self, plan, rng):
        self.plan, self.rng = plan, rng
        self.serials = iter(rng.sample(range(len(MODELS)), sum(plan.counts.values()) + 3))

    def row(self, search, index):
        plan, words, serial = self.plan, self.plan.language, next(self.serials)
        units, cents = self.rng.randrange(3, 900), self.rng.randrange(10, 100)
        is_json = plan.layout.medium == "json" and not plan.layout.holds_html
        row = {
            "name": f"{self.rng.choice(words.goods)} {MODELS[serial]}",
            "link": f"/item/K{serial + 2000}",
            "id": f"K{serial + 2000}",
            "town": words.towns[index % len(words.towns)],
            "price": float(f"{units}.{cents}") if is_json else words.price.format(units, cents),
        }
        row |= self.odd_values(index)
        if search:
            row["q"] = search
        if plan.follow:
            row |= {"sku": f"S-{serial + 50000}", "maker": f"{MODELS[-serial]} Ltd"}
        if plan.follow and plan.follow != "auto":
            row["heading"] = f"{row['name']} | {row['town']}"
        return row

    def odd_values(self, index):
        weight, is_on_first_page = f"{index % 40 + 2} kg", index < self.plan.size
        match self.plan.oddity:
            case "a column comes":
                return {"weight": None if is_on_first_page else weight}
            case "a column goes":
                return {"weight": weight if is_on_first_page else None}
            case "a rare column":
                return {"weight": weight if index % 4 == 2 else None}
            case "gaps" if index % 5 in (1, 4):
                return {"town" if index % 5 == 1 else "price": None}
        return {}


def shown_columns(view):
    rows, oddity = view.pinned + view.rows, view.plan.oddity
    columns = list(COLUMNS[:-1])
    if oddity == "a rare column" or any(row.get("weight") for row in rows):
        columns.insert(2, "weight")
    if oddity == "columns move" and view.number % 2 == 0:
        columns[2], columns[3] = columns[3], columns[2]
    return columns


class Checker:
    """Knows rows by their names, and columns by their values, whatever a table calls them."""

    def __init__(self, words):
        labels = "|".join(map(re.escape, words.labels))
        badge = re.escape(words.badge)
        self.trimmings = re.compile(rf"^https?://[^/]+|^(?:{labels}): |^{badge} | {badge}$")

    def text(self, cell):
        """A cell may keep its label or its badge, and a link may be absolute."""
        return "" if cell is None else self.trimmings.sub("", " ".join(str(cell).split()))

    def fault(self, items, needed, optional):
        by_name = {row["name"]: row for row in needed + optional}
        pairs = []
        for item in items:
            cells = {column: self.text(cell) for column, cell in flatten(item)}
            row = next((by_name[text] for text in cells.values() if text in by_name), None)
            if row is None:
                return f"a row that the list does not have: {item}"
            pairs.append((row, cells))
        times = Counter(row["name"] for row, _ in pairs)
        if missing := [row["name"] for row in needed if row["name"] not in times]:
            return f"{len(missing)} of {len(needed)} rows are missing, first {missing[0]!r}"
        if doubled := [name for name, count in times.items() if count > 1]:
            return f"{len(doubled)} rows are doubled, first {doubled[0]!r}"
        for column in dict.fromkeys(column for row, _ in pairs for column in row):
            if fault := self.column_fault(column, pairs):
                return fault
        return None

    def column_fault(self, column, pairs):
        places = None  # The table's columns that have been right so far.
        for row, cells in sorted(pairs, key=lambda pair: pair[0].get(column) is None):
            value = self.text(row.get(column))
            if places is None and not value:
                return None
            right = [place for place in places or cells if cells.get(place, "") == value]
            if not right:
                where = f"the column {places[0]!r}" if places else "any column"
                return f"the {column} of {row['name']!r}, {value!r}, is not in {where}: {cells}"
            places = right
        return None


def flatten(item, prefix=""):
    """JSON rows that are taken whole keep their nested objects."""
    for name, value in item.items():
        if isinstance(value, dict):
            yield from flatten(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value
