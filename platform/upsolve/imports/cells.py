"""Reads a table's columns as ids, numbers, flags and times, refusing any cell that is not one."""

import polars as pl

from upsolve.common.frames import TIME
from upsolve.imports.tables import Table

_FLAGS = dict.fromkeys(("1", "1.0", "true", "t", "yes", "y"), True) | dict.fromkeys(
    ("0", "0.0", "false", "f", "no", "n"), False
)
_CLOCKS = (" %H:%M:%S%.f", " %H:%M", " %I:%M:%S %p", " %I:%M %p", "")
_PLAIN_DATES = ("%Y-%m-%d", "%d-%B-%Y", "%B-%d-%Y")
_OFFSET = r"(?:Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)"


def text(table: Table, name: str, longest: int | None = 200, required: bool = False) -> pl.Series:
    column = table.column(name)
    if required:
        table.refuse(column.is_null(), name, "is missing")
    if longest:
        table.refuse(column.str.len_chars() > longest, name, f"is over {longest} characters long")
    return column.str.replace_all("\r\n", "\n", literal=True)


def key(table: Table, name: str) -> pl.Series:
    return text(table, name, required=True).str.normalize("NFC").str.replace_all("\xa0", " ")


def names(table: Table, name: str) -> pl.Series:
    """A list in one cell, with semicolons between."""
    items = pl.element().str.strip_chars()
    lists = (
        table.column(name)
        .str.split(";")
        .list.eval(items.filter(items != "").unique(maintain_order=True))
    )
    table.refuse(
        lists.list.eval(items.str.len_chars()).list.max() > 200, name, "holds too long a name"
    )
    return lists


def _given(table: Table, name: str) -> pl.Series:
    """For numbers and flags, which R and databases leave blank with a word."""
    return table.column(name).replace(["NA", "N/A", "n/a", "NULL"], None)


def number(table: Table, name: str) -> pl.Series:
    column = _given(table, name)
    values = column.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    table.refuse(
        column.is_not_null() & ~values.is_finite().fill_null(False), name, "is not a number"
    )
    return values


def whole(table: Table, name: str, largest: int) -> pl.Series:
    """Such a column has no fractions, so 1,500 and 1.500 are both fifteen hundred."""
    column = _given(table, name)
    is_grouped = column.str.contains(r"^\d{1,3}([,.'\s]\d{3})+$").fill_null(False)
    digits = column.str.replace_all(r"\D", "").zip_with(is_grouped, column.str.replace(",", "."))
    values = digits.cast(pl.Float64, strict=False).round()
    is_bad = column.is_not_null() & ~values.is_between(0, largest).fill_null(False)
    table.refuse(is_bad, name, f"is not a number from 0 to {largest}")
    return values.cast(pl.Int64)


def flag(table: Table, name: str) -> pl.Series:
    column = _given(table, name)
    values = column.str.to_lowercase().replace_strict(_FLAGS, default=None, return_dtype=pl.Boolean)
    table.refuse(column.is_not_null() & values.is_null(), name, "is not 1 or 0")
    return values


def verdict_of_share(share: pl.Series) -> pl.Series:
    """For a share of full marks. No score gives no verdict."""
    cases = pl.when(share >= 1 - 1e-9).then(pl.lit("OK")).when(share > 0).then(pl.lit("PARTIAL"))
    return pl.select(cases.when(share <= 0).then(pl.lit("WRONG_ANSWER"))).to_series()


def time(table: Table, name: str, zone: str) -> pl.Series:
    column = table.column(name)
    times = column.str.to_datetime("%Y-%m-%dT%H:%M:%S%.f%#z", strict=False, time_unit="us").cast(
        TIME
    )
    if times.null_count() > column.null_count():
        times = times.fill_null(
            _untidy_times(table, name, column.set(times.is_not_null(), None), zone)
        )
    is_bad = column.is_not_null() & ~times.dt.year().is_between(1971, 2200).fill_null(False)
    table.refuse(is_bad, name, "is not a time; write it like 2026-03-14 09:30:00")
    return times


def _untidy_times(table: Table, name: str, column: pl.Series, zone: str) -> pl.Series:
    seconds = column.str.extract(r"^(\d{9,10}(?:\.\d+)?)$").cast(pl.Float64)
    seconds = seconds.fill_null(column.str.extract(r"^(\d{12,13})$").cast(pl.Float64) / 1000)
    # One spelling: hyphens within the date, and one space before the clock.
    spelling = (
        column.str.to_uppercase()
        .str.replace_all(r"[\s,]+", " ")
        .str.replace(r"^(\w+)[-/. ]+(\w+)[-/. ]+(\d+)(T| |$)", "$1-$2-$3 ")
        .str.replace(rf"(:\d\d(?:\.\d+)?) ?({_OFFSET})$", "$1|$2")
        .str.replace(r"\|(Z|UTC|GMT)$", "|+00:00")
        .str.strip_chars()
    )
    plain = _read_dates(spelling, _PLAIN_DATES, zone)
    numeric = spelling.str.extract(r"^(\d\d?-\d\d?-\d{4}\b.*)$")
    day_first, month_first = (_read_dates(numeric, [d], zone) for d in ("%d-%m-%Y", "%m-%d-%Y"))
    # Dots are only ever written day first.
    is_dotted = column.str.contains(r"^\d\d?\.").any()
    numeric_times = max(day_first, month_first, key=pl.Series.count)
    if table.day_first is not None:
        numeric_times = day_first if table.day_first else month_first
    elif day_first.count() == month_first.count() and not is_dotted:
        reason = "could be day first or month first; say which, or write dates like 2026-03-14"
        table.refuse(day_first != month_first, name, reason)
    if (seconds.is_null() & ~spelling.str.contains("|", literal=True)).any():
        table.notes.append(f"Times without a zone were read as {zone}, the course's zone.")
    epochs = (seconds * 1e6).round().cast(pl.Int64).cast(TIME)
    return epochs.fill_null(numeric_times).fill_null(plain.set(numeric.is_not_null(), None))


def _read_dates(spelling: pl.Series, dates: list[str] | tuple[str, ...], zone: str) -> pl.Series:
    times = pl.repeat(None, len(spelling), dtype=TIME, eager=True)
    for form in (date + clock for date in dates for clock in _CLOCKS):
        if times.count() == spelling.count():
            break
        local = spelling.str.to_datetime(form, strict=False, time_unit="us")
        local = local.dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null")
        times = times.fill_null(local.dt.convert_time_zone("UTC"))
        if "%M" in form:
            times = times.fill_null(
                spelling.str.to_datetime(f"{form}|%#z", strict=False, time_unit="us").cast(TIME)
            )
    return times
