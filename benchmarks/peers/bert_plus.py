"""The paper's BERT+ baseline: one encoder reads the statement and then the solution."""

import torch
from torch import Tensor

from difficulty.cbert import CBert
from difficulty.sides import Tokens


class BertPlus(CBert):
    def encode(self, text: Tokens, code: Tokens) -> tuple[Tensor, Tensor]:
        states = self.text(Tokens(*(torch.cat(pair, 1) for pair in zip(text, code, strict=True))))
        return states[:, : text.ids.shape[1]], states[:, text.ids.shape[1] :]
