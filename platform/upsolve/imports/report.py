"""What an import did, or would do."""

from dataclasses import asdict, dataclass, field
from typing import Any

from upsolve.imports.tables import Kind, LeftOut

_MOST_NAMES = 200


@dataclass
class Report:
    read: int = 0
    kinds: dict[str, dict[str, int]] = field(default_factory=dict)
    names: dict[str, list[str]] = field(default_factory=dict)  # who and what, under a heading
    notes: list[str] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)

    def count(self, kind: Kind, added: int = 0, updated: int = 0) -> None:
        if added or updated:
            counts = self.kinds.setdefault(kind, {"added": 0, "updated": 0})
            counts["added"] += added
            counts["updated"] += updated

    def name(self, heading: str, names: list[str]) -> None:
        if names:
            listed = [*self.names.get(heading, []), *names]
            self.names[heading] = listed[:_MOST_NAMES] + ["…"] * (len(listed) > _MOST_NAMES)

    def as_dict(self) -> dict[str, Any]:
        """A skipped row was already stored, repeats another, or is listed in `left_out`."""
        added, updated = (
            sum(k[name] for k in self.kinds.values()) for name in ("added", "updated")
        )
        skipped = max(0, self.read - added - updated)
        return {"added": added, "updated": updated, "skipped": skipped} | asdict(self)

    def __str__(self) -> str:
        return "Rows: {added:,} added, {updated:,} updated, {skipped:,} skipped.".format(
            **self.as_dict()
        )
