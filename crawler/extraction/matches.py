"""What the selectors found over a run, so that no misspelt one and no null passes in silence."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from crawler.common.text import did_you_mean
from crawler.extraction.extractor import Listing
from crawler.extraction.remarks import IS_THERE, Details, Doubt, Remarks

_ADVICE = "A regex or a narrower selector can pick out the part you mean."


class Matches:
    def __init__(self) -> None:
        self._matched: dict[str, bool] = {}
        self._misses: dict[str, Callable[[], str]] = {}
        self._doubts: Counter[str] = Counter()
        self._examples: dict[str, str] = {}
        self._hidden_rows = 0

    def note_listing(self, listing: Listing) -> None:
        self.note("", {"next": listing.next or listing.next_call})
        if rows := listing.rows:
            self.note("", {"follow": next(filter(None, (row.link for row in rows)), None)})
            unmatched = [name for name in rows[0].values if not self._matched.get(f"field.{name}")]
            for row in rows if unmatched else ():
                self.note("field.", row.values)
        if listing.remarks:
            self._note_remarks("field.", listing.remarks)
            self.note("type.", listing.remarks.typed_keys)

    def note(self, prefix: str, values: Mapping[str, Any]) -> None:
        for name, value in values.items():
            if not self._matched.get(prefix + name):
                self._matched[prefix + name] = value not in (None, [])
        if isinstance(values, Details):
            self._note_remarks(prefix, values.remarks)

    def never_matched(self, arguments: Mapping[str, Any]) -> list[str]:
        # `next=auto` also reads a header, which is not seen here.
        tried = (name for name, selector in arguments.items() if selector not in ("auto", "none"))
        empty = (n for n in tried if self._matched.get(n) is False and n not in self._doubts)
        # A key of an API's rows that is null in all of them is no fault of its selector.
        return [n for n in empty if not (n in self._misses and IS_THERE in self.hint(n))]

    def hint(self, name: str) -> str:
        """Say why a selector matched nothing, on the first page where that was so."""
        if name.startswith("type."):
            keys = [key.removeprefix("field.") for key in self._matched if key.startswith("field.")]
            return f"No row has that key; {did_you_mean(name.removeprefix('type.'), keys)}"
        return self._misses[name]() if name in self._misses else "Is the selector right?"

    def warnings(self) -> Iterator[str]:
        """Count what the pages held and the table does not."""
        for name, count in self._doubts.items():
            example = self._examples[name]
            advice = example.advice if isinstance(example, Doubt) else _ADVICE
            yield (
                f"{name}: {count:,} {'cell' if count == 1 else 'cells'} could not be read for "
                f"certain and got no value, such as {example[:80]!r}. {advice}"
            )
        if count := self._hidden_rows:
            yield (
                f"Left out {count:,} {'row' if count == 1 else 'rows'} that a browser does not "
                "show. To keep hidden rows, name them too, as in '.row, .row[hidden]'."
            )

    def _note_remarks(self, prefix: str, remarks: Remarks) -> None:
        self._hidden_rows += remarks.hidden_rows
        for name, explain in remarks.misses.items():
            self._misses.setdefault(prefix + name, explain)
        for name, texts in remarks.doubts.items():
            if texts:
                self._doubts[prefix + name] += len(texts)
                examples = (self._examples.get(prefix + name, texts[0]), *texts)
                self._examples[prefix + name] = max(examples, key=lambda e: isinstance(e, Doubt))
