"""Problems estimated a second, beside stock BERT-base and RoBERTa-base at 512 tokens."""

import resource
import time

import torch

from benchmarks import problem_sets, tables
from benchmarks.starter_difficulty import shipped
from difficulty.encoders import EncoderSource

_STOCK = ("google-bert/bert-base-uncased", "FacebookAI/roberta-base")


def main() -> None:
    problems = problem_sets.sample(tables.arguments(__doc__).parse_args().folder)
    estimator = shipped()
    tables.heading(f"{torch.get_num_threads()} threads", "Model", "Problems a second", "Peak GB")
    began = time.perf_counter()
    estimator.estimate(problems)
    speed = len(problems) / (time.perf_counter() - began)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    tables.row("Upsolve, from raw text to reasons", f"{speed:.1f}", f"{peak:.1f}")

    models, batch = [EncoderSource().load(name)[1] for name in _STOCK], torch.full((4, 512), 1000)
    began = time.perf_counter()
    with torch.inference_mode():
        for model in models * 3:
            model(batch)
    speed = 3 * len(batch) / (time.perf_counter() - began)
    tables.row("BERT-base and RoBERTa-base, the passes alone", f"{speed:.1f}", "")


if __name__ == "__main__":
    main()
