"""Where a page stands in its list. Requests carry this, so it is part of the stored formats."""

import copy
from dataclasses import dataclass, field, fields, replace
from typing import Any

from crawler.extraction.looks import Look


@dataclass(frozen=True)
class Place:
    home: str = ""  # The host that the user named.
    name: str = ""  # Of its list, where a run has several.
    columns: dict[str, Any] = field(default_factory=dict)  # What its items get beside their own.
    number: int | None = None  # If the list goes by numbers.
    round: int = 0  # How often this very request has brought rows before.
    # The list's latest good page. None until there has been one.
    usual_signs: list[str] | None = None
    usual: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, arguments: dict[str, Any]) -> "Place":
        """Read a request's `cb_kwargs`."""
        return cls(**{f.name: arguments[f.name] for f in fields(cls) if f.name in arguments})

    def as_arguments(self) -> dict[str, Any]:
        return {k: copy.copy(v) for k, v in vars(self).items() if v != getattr(_NOWHERE, k)}

    @property
    def is_first(self) -> bool:
        return self.usual_signs is None

    @property
    def usual_look(self) -> Look | None:
        return None if self.usual_signs is None else Look(signs=self.usual_signs, **self.usual)

    def after(self, look: Look | None) -> "Place":
        """Return the place of the next page, given this one's look if it was a good one."""
        if look is None:
            return replace(self, round=0)
        usual = {name: v for name, v in look._asdict().items() if v and name != "signs"}
        return replace(self, round=0, usual_signs=list(look.signs), usual=usual)


_NOWHERE = Place()
