"""Rebuilds the starter weights: `python -m benchmarks.starter tracing|difficulty FOLDER`."""

import argparse
from pathlib import Path

from benchmarks import starter_tracing


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=["tracing", "difficulty"])
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    data = starter_tracing.build(options.folder).to_bytes()
    (Path(__file__).parent.parent / options.model / "starter.safetensors").write_bytes(data)


if __name__ == "__main__":
    main()
