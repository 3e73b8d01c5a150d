"""Run by `bkt.py` in pyBKT's own environment: bkt_process.py FOLDER [--forgets]."""

import sys
from pathlib import Path

import pandas as pd
from pyBKT.models import Model

if __name__ == "__main__":
    folder = Path(sys.argv[1])
    train, test = (
        pd.read_csv(folder / f"{name}.csv", dtype={"skill_name": str}) for name in ("train", "test")
    )
    model = Model(seed=0, num_fits=1, parallel=False)
    model.fit(data=train, forgets="--forgets" in sys.argv)
    answers = model.predict(data=test)[["order_id", "correct_predictions"]]
    answers.to_csv(folder / "chances.csv", index=False)
