"""Rebuilds the starter weights: `python -m benchmarks.starter tracing|difficulty FOLDER`."""

import argparse
from pathlib import Path

from benchmarks import starter_difficulty, starter_tracing
from difficulty.cbert import PRESETS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=["tracing", "difficulty"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--preset", choices=PRESETS, default="default", help="C-BERT's size")
    parser.add_argument(
        "--keep-cbert", dest="preset", action="store_const", const=None, help="train only the rest"
    )
    options = parser.parse_args()
    if options.model == "tracing":
        data = starter_tracing.build(options.folder).to_bytes()
    else:
        data = starter_difficulty.build(options.folder, options.preset).to_bytes()
    (Path(__file__).parent.parent / options.model / "starter.safetensors").write_bytes(data)


if __name__ == "__main__":
    main()
