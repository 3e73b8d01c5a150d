import string
from functools import partial

import pytest
import torch
import transformers

from difficulty.cbert import CBertConfig
from difficulty.features import read
from difficulty.problems import Problem
from upsolve.demo.simulation import problem_bank

_FAMILIES = {
    "BERT and RoBERTa": (transformers.BertConfig, transformers.RobertaConfig),
    "ModernBERT": (partial(transformers.ModernBertConfig, local_attention=16),) * 2,
}


@pytest.fixture(scope="package", params=_FAMILIES)
def tiny(request, tmp_path_factory):
    """Settings for a C-BERT over two small encoders with random weights."""
    characters = string.ascii_lowercase + string.digits + string.punctuation
    words = ["[CLS]", "[PAD]", "[SEP]", "[UNK]", "[MASK]", *characters]
    words += [f"##{character}" for character in characters]
    tokenizer = transformers.BertTokenizer(vocab={word: i for i, word in enumerate(words)})
    sizes = {"vocab_size": len(words), "hidden_size": 32, "intermediate_size": 64}
    sizes |= {"num_hidden_layers": 4, "num_attention_heads": 2, "initializer_range": 0.2}
    folders = []
    for kind in _FAMILIES[request.param]:
        torch.manual_seed(0)
        folders.append(str(tmp_path_factory.mktemp("encoder")))
        transformers.AutoModel.from_config(kind(**sizes, pad_token_id=1)).save_pretrained(
            folders[-1]
        )
        tokenizer.save_pretrained(folders[-1])
    return CBertConfig(*folders, layers=4, text_tokens=40, code_tokens=60, rank=4, epochs=2)


@pytest.fixture(scope="package")
def bank():
    return problem_bank()


@pytest.fixture(scope="package")
def readings(bank):
    return [read(Problem.from_fields(row)) for row in bank]
