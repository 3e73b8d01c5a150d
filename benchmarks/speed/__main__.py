"""Times each feature through the interface that users reach it by. Takes the data sets' folder."""

from contextlib import ExitStack
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from benchmarks import tables
from benchmarks.speed import bare, inputs, serving
from benchmarks.speed.site import Site


def commands(site: Site, problems: Path, catalogue: Path | None, helper: Any) -> None:
    def timed(name: str, *arguments: Any) -> None:
        tables.row(name, str(site.run(*arguments, "--course", "c")))

    tables.row("`upsolve --help`", f"{site.run('--help').seconds:.2f} s")
    timed("import the problems", "import", problems, *[catalogue] * bool(catalogue))
    timed("import the submissions", "import", site.home / "submissions.csv")
    floor = (
        (bare.postgres_seconds, [site.database_url])
        if site.database_url
        else (bare.sqlite_seconds, [site.home])
    )
    tables.row("the database alone, storing those rows", f"{helper.apply(*floor):.1f} s")
    timed("import the rounds", "import", site.home / "rounds.csv")
    timed("refresh every student, and export mastery", "export", "mastery")
    timed("export every ladder", "export", "recommendations")
    timed("predict up to 200,000 rows", "predict", site.home / "queries.csv")
    tables.row("backup", str(site.run("backup", site.home / "backup.zip")))


def main() -> None:
    parser = tables.arguments(__doc__)
    parser.add_argument("--sizes", nargs="+", choices=inputs.SIZES, default=list(inputs.SIZES))
    parser.add_argument("--catalogue", type=Path, help="Codeforces' problemset.problems")
    parser.add_argument("--postgres", metavar="URL", help="a server to make a database on")
    options = parser.parse_args()
    source = options.folder / "codeforces-mixed"
    for size in options.sizes:
        with ExitStack() as stack:
            # Heavy work is done apart: a command's peak memory starts from its parent's.
            helper = stack.enter_context(get_context("spawn").Pool(1, maxtasksperchild=1))
            site = Site(stack, options.postgres)
            helper.apply(inputs.write, [source, size, site.home])
            tables.heading(
                f"{size}, {'PostgreSQL' if options.postgres else 'SQLite'}", "What", "Cost"
            )
            commands(site, source / "problems.csv", options.catalogue, helper)
            site.serve()
            site.wait_for_jobs()
            for measure in (
                serving.web_memory,
                serving.pages,
                serving.heatmap,
                serving.pushes,
                serving.refresh,
                serving.practice_during_training,
                serving.web_memory,
            ):
                measure(site)


if __name__ == "__main__":
    main()
