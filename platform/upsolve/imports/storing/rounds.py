import polars as pl

from upsolve.common import frames
from upsolve.imports.storing.staging import Staging
from upsolve.imports.tables import Kind
from upsolve.submissions.models import Offer, Round

_OFFER = ["round_id", "student_id", "problem_id"]


def store_rounds(staging: Staging, rows: pl.DataFrame) -> None:
    sittings = rows.unique(["round", "starts_at"], keep="last", maintain_order=True)
    rounds = {(stored.key, stored.starts_at): stored for stored in staging.own(Round)}
    new, moved = [], []
    for key, starts_at, ends_at in sittings.select("round", "starts_at", "ends_at").rows():
        if (key, starts_at) not in rounds:
            new.append(staging.new(Round, key=key, starts_at=starts_at, ends_at=ends_at))
            rounds[key, starts_at] = new[-1]
        elif staging.change(rounds[key, starts_at], {"ends_at": ends_at}):
            moved.append(rounds[key, starts_at].pk)
    Round.objects.bulk_create(new, batch_size=1000)

    schema = {"round": pl.String, "starts_at": frames.TIME, "round_id": pl.Int64}
    ids = pl.DataFrame([(*key, r.pk) for key, r in rounds.items()], schema, orient="row")  # type: ignore[arg-type]
    rows = rows.join(ids, on=["round", "starts_at"], maintain_order="left")
    rows = rows.unique(_OFFER, keep="last", maintain_order=True).select(*_OFFER, "solved")
    stored = frames.read(
        staging.of_students(Offer, rows),
        **dict.fromkeys(["id", *_OFFER], pl.Int64),
        solved=pl.Boolean,
    )
    rows = rows.join(stored, on=_OFFER, how="left", suffix="_stored", maintain_order="left")
    added = rows.filter(pl.col("id").is_null())
    is_changed = pl.col("solved").is_not_null() & pl.col("solved").ne_missing(
        pl.col("solved_stored")
    )
    changed = rows.filter(
        pl.col("id").is_not_null() & (is_changed | pl.col("round_id").is_in(moved))
    )

    staging.insert(Kind.ROUNDS, Offer, added.select(*_OFFER, "solved"))
    changed = changed.with_columns(pl.coalesce("solved", "solved_stored"))
    staging.change_many(Kind.ROUNDS, Offer, changed, ["solved"])
    staging.touches_everyone |= bool(len(added) or len(changed))
