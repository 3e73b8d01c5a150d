"""Problem packages in the Kattis and ICPC format, legacy and 2023-07, and DOMjudge's zips."""

import re
from typing import Any

import yaml

from upsolve.common.errors import UserError
from upsolve.imports.files import File
from upsolve.imports.packages import Package, as_tables
from upsolve.imports.tables import Table
from upsolve.imports.tex import markdown_of

_STATEMENT = re.compile(r"(problem_)?statement/problem(\.[\w-]+)?\.(tex|md)")
_MOST_SAMPLES = 10


def read_file(file: File) -> list[Table] | None:
    packages = Package.all_in(file, "problem.yaml", "domjudge-problem.ini")
    return as_tables(file, [_problem(package) for package in packages])


def _problem(package: Package) -> dict[str, Any]:
    try:
        # Every value stays text, so that a problem may be named "No" or "2048".
        about = yaml.load(package.text("problem.yaml"), yaml.BaseLoader) or {}
    except yaml.YAMLError as error:
        raise UserError(f"{package.name}/problem.yaml cannot be read: {error}") from None
    ini = dict(
        re.findall(r"(\w+) *= *['\"]?(.*?)['\"]? *$", package.text("domjudge-problem.ini"), re.M)
    )
    paths = sorted(
        filter(_STATEMENT.fullmatch, package.paths), key=lambda p: (".en." not in p, len(p))
    )
    source = package.text(paths[0]) if paths else ""
    name, limits = about.get("name") or ini.get("name"), about.get("limits") or {}
    if isinstance(name, dict):
        name = name.get("en") or next(iter(name.values()))
    named = re.search(r"\\problemname\{([^{}]*)\}", source)
    seconds = limits.get("time_limit") or ini.get("timelimit") or package.text(".timelimit")
    keywords = about.get("keywords") or []
    inputs = [path for path in package.paths if re.fullmatch(r"data/sample/.*\.in", path)]
    return {
        "problem": package.name,
        "title": name.strip() if name else named and named[1],
        "statement": markdown_of(source) if paths and paths[0].endswith(".tex") else source,
        "time_limit_ms": round(1000 * float(seconds)) if seconds else None,
        "memory_limit_mb": int(limits["memory"]) if "memory" in limits else None,
        "skills": ";".join(keywords.split() if isinstance(keywords, str) else keywords),
        "samples": [
            {"input": package.text(path), "output": package.text(f"{path[:-3]}.ans")}
            for path in inputs[:_MOST_SAMPLES]
        ],
    } | package.solution([p for p in package.paths if p.startswith("submissions/accepted/")])
