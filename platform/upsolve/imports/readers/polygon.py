"""Problem packages from Polygon."""

from typing import Any

from defusedxml import ElementTree

from upsolve.common.errors import UserError
from upsolve.imports.files import File
from upsolve.imports.packages import Package, as_tables
from upsolve.imports.tables import Table
from upsolve.imports.tex import markdown_of

_SECTIONS = {
    "legend": "",
    "input": "Input",
    "output": "Output",
    "interaction": "Interaction",
    "notes": "Notes",
}


def read_file(file: File) -> list[Table] | None:
    return as_tables(file, [_problem(package) for package in Package.all_in(file, "problem.xml")])


def _problem(package: Package) -> dict[str, Any]:
    try:
        root = ElementTree.fromstring(package.file("problem.xml").data)
    except ElementTree.ParseError as error:
        raise UserError(f"{package.name}/problem.xml cannot be read: {error}.") from None
    names = {name.get("language"): name.get("value") for name in root.iterfind("names/name")}
    language = "english" if "english" in names else next(iter(names), "english")
    path = f"statements/{language}/problem-properties.json"
    about = package.file(path).first_record if path in package.paths else {}
    parts = (
        f"## {title}\n\n" * bool(title) + markdown_of(tex)
        for part, title in _SECTIONS.items()
        if (tex := about.get(part) or package.text(f"statement-sections/{language}/{part}.tex"))
    )
    memory = root.findtext("judging/testset/memory-limit")
    sources = root.iterfind("assets/solutions/solution[@tag='main']/source")
    return {
        "problem": root.get("short-name") or package.name,
        "title": names.get(language),
        "statement": "\n\n".join(parts),
        "time_limit_ms": root.findtext("judging/testset/time-limit"),
        "memory_limit_mb": memory and int(memory) >> 20,
        "skills": [tag.get("value") for tag in root.iterfind("tags/tag")],
        "samples": [
            {side: t[side] for side in ("input", "output")} for t in about.get("sampleTests") or ()
        ],
    } | package.solution([source.get("path", "") for source in sources])
