from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers

from difficulty import descent
from difficulty.cbert import CBert
from difficulty.cbert_training import fit_cbert, run_cbert
from difficulty.encoders import EncoderSource, merged_once
from difficulty.features import read
from difficulty.problems import Problem
from tests.devices import on_each_device


def build(config, **changes):
    torch.manual_seed(0)
    return CBert(replace(config, **changes), EncoderSource()).eval()


def test_with_coupling_off_each_side_is_the_stock_encoder(tiny, readings):
    model = build(tiny, use_coupling=False)
    tokens = model.tokenise([*readings[:3], read(Problem("Short.", "print(1)"))])
    folders = tiny.text_encoder, tiny.code_encoder
    for folder, side, states in zip(folders, tokens, model.encode(*tokens), strict=True):
        stock = transformers.AutoModel.from_pretrained(folder)(side.ids, side.mask.long())
        torch.testing.assert_close(
            states[side.mask], stock.last_hidden_state[side.mask], atol=1e-4, rtol=0
        )


def test_a_deeper_statement_side_still_runs_each_layer_once_and_in_order(tiny, readings):
    even, uneven = (
        build(tiny, use_coupling=False, layers=4 - extra, extra_text_layers=extra)
        for extra in (0, 2)
    )
    tokens = even.tokenise(readings[:3])
    assert len(uneven.code.layers) == 2
    torch.testing.assert_close(uneven.encode(*tokens)[0], even.encode(*tokens)[0])


def test_a_cpus_reduced_precision_stays_close_and_ignores_padding(tiny, readings):
    model = build(tiny)
    side, tokens = model.text, model.tokenise([readings[0], read(Problem("Short."))])[0]
    with torch.autocast("cpu", torch.bfloat16):
        reduced = side(tokens)
    for row, mask in zip(reduced - side(tokens), tokens.mask, strict=True):
        assert row[mask].abs().mean() < 0.05


def test_low_rank_changes_count_the_same_whether_merged_once_or_each_time(tiny, readings):
    model = build(tiny)
    tokens = model.tokenise(readings[:3])[0]
    with merged_once(model):
        stock = model.text(tokens)
    for name, weight in model.named_parameters():
        if name.endswith("up.weight"):
            torch.nn.init.normal_(weight, std=0.1)
    changed = model.text(tokens)
    assert not torch.allclose(changed, stock, atol=0.01)
    with merged_once(model):
        torch.testing.assert_close(model.text(tokens), changed)


@pytest.mark.parametrize("extra", [0, 2])
@pytest.mark.parametrize("coupled", [True, False])
def test_the_statement_reaches_the_code_side_only_through_the_coupling(
    tiny, readings, coupled, extra
):
    model = build(tiny, use_coupling=coupled, layers=4 - extra, extra_text_layers=extra)
    pair = [readings[0], replace(readings[0], text="count the paths in a graph")]
    code_states = model.encode(*model.tokenise(pair))[1][:, 2:]
    assert torch.allclose(code_states[0], code_states[1], atol=1e-6) != coupled


@pytest.mark.parametrize("part", ["text", "code", "features"])
def test_an_ablation_makes_the_model_blind_to_that_part(tiny, readings, part):
    field = "parts" if part == "features" else part
    pair = [readings[0], replace(readings[0], **{field: getattr(readings[70], field)})]
    for uses in (True, False):
        first, second = (build(tiny, **{f"use_{part}": uses})([one]).ratings[:, 0] for one in pair)
        assert torch.equal(first, second) != uses


def test_a_long_statement_keeps_its_end(tiny):
    pair = [read(Problem("story " * 500 + f"n <= {bound}")) for bound in (7, 9)]
    ids = build(tiny).tokenise(pair)[0].ids
    assert ids.shape[1] == tiny.text_tokens
    assert not torch.equal(ids[0], ids[1])


@on_each_device
@pytest.mark.parametrize("rank", [4, None])
def test_training_fits_ratings(tiny, bank, readings, rank, device):
    ratings = np.array([row["rating"] for row in bank], float)
    pretraining = {"pretraining_epochs": 1, "text_pretraining_epochs": 1}
    model = build(tiny, rank=rank, epochs=3, learning_rate=3e-3, **pretraining).to(device)
    fit_cbert(model, readings, ratings)
    assert np.corrcoef(run_cbert(model, readings)[0][:, 0], ratings)[0, 1] > 0.6


@pytest.mark.parametrize(
    ("setting", "side"), [("text_pretraining_epochs", "text"), ("pretraining_epochs", "code")]
)
def test_pretraining_changes_its_own_encoder_and_not_the_other(tiny, readings, setting, side):
    model = build(tiny, epochs=0, **{setting: 1})
    before = {name: value.clone() for name, value in model.trained_weights().items()}
    fit_cbert(model, readings[:48], np.linspace(800, 2400, 48))
    after = model.trained_weights()
    changed = {name.split(".")[0] for name in before if not torch.equal(before[name], after[name])}
    assert changed & {"text", "code"} == {side}


def test_the_statement_side_can_learn_the_outline_of_the_solution(tiny, readings):
    solved = [reading for reading in readings if reading.code]
    model = build(tiny, outline_weight=20, epochs=10, learning_rate=1e-2)
    fit_cbert(model, solved, np.full(len(solved), 1800.0))
    lengths = model([reading.without("code") for reading in solved]).outline[:, 1].tolist()
    assert np.corrcoef(lengths, [len(reading.code) for reading in solved])[0, 1] > 0.4


@on_each_device
def test_a_stopped_training_resumes_to_the_same_weights(
    tiny, readings, tmp_path, monkeypatch, device
):
    monkeypatch.setattr(descent, "_SAVE_SECONDS", 0)
    data, steps = (readings[:48], np.linspace(800, 2400, 48)), []

    def note(stage, done, total):
        steps.extend([done] * (stage == "Training C-BERT"))

    def stop(stage, done, total):
        if (stage, done) == ("Training C-BERT", 4):
            raise KeyboardInterrupt

    unbroken, stopped, resumed = (build(tiny).to(device) for _ in range(3))
    fit_cbert(unbroken, *data)
    with pytest.raises(KeyboardInterrupt):
        fit_cbert(stopped, *data, stop, tmp_path)
    fit_cbert(resumed, *data, note, tmp_path)
    assert steps == [5, 6]
    torch.testing.assert_close(resumed.trained_weights(), unbroken.trained_weights())
