"""What the readers of problem packages share. Nothing in a package is run."""

import posixpath
from typing import Any

from upsolve.imports.files import File
from upsolve.imports.tables import Kind, Table

_LANGUAGES = {".cpp": "cpp", ".cc": "cpp", ".c": "c", ".java": "java", ".py": "python"}


class Package:
    """One problem's folder within a zip or a folder."""

    def __init__(self, file: File, root: str) -> None:
        self._file, self._prefix = file, f"{root}/" if root else ""
        self.name = posixpath.basename(root) or file.name.removesuffix(".zip")
        self.paths = [
            m.removeprefix(self._prefix) for m in file.members if m.startswith(self._prefix)
        ]

    @classmethod
    def all_in(cls, file: File, *markers: str) -> list[Package]:
        roots = {posixpath.dirname(m) for m in file.members if posixpath.basename(m) in markers}
        return [cls(file, root) for root in sorted(roots)]

    def file(self, path: str) -> File:
        return self._file.member(self._prefix + path)

    def text(self, path: str) -> str:
        return self.file(path).text if path in self.paths else ""

    def solution(self, paths: list[str]) -> dict[str, str]:
        """The first that is there, in the language that the estimator knows best."""
        for suffix, language in _LANGUAGES.items():
            for path in paths:
                if path.endswith(suffix) and path in self.paths:
                    return {"solution": self.text(path), "solution_language": language}
        return {}


def as_tables(file: File, problems: list[dict[str, Any]]) -> list[Table] | None:
    if not problems:
        return None
    table = Table.of(file.name, Kind.PROBLEMS, [row | {"starts_hidden": True} for row in problems])
    table.notes.append("New problems from a package are hidden from students until you show them.")
    table.notes += [
        f"{row['problem']} has no statement in TeX or Markdown, so it gets no estimate."
        for row in problems
        if not row["statement"]
    ]
    return [table]
