"""Turns a statement in TeX into Markdown, keeping its mathematics as it is."""

import re

from pylatexenc.latex2text import LatexNodes2Text


def markdown_of(tex: str) -> str:
    tex = re.sub(r"\\(sub)*section\*?\{([^{}]*)\}", r"\n\n\\#\\# \2\n\n", tex)
    tex = re.sub(
        r"\\(problemname|includegraphics(\[[^\]]*\])?|illustration\{[^{}]*\})\{[^{}]*\}", "", tex
    )
    text = LatexNodes2Text(math_mode="verbatim").latex_to_text(tex)
    return re.sub(r"\n\s*\n", "\n\n", re.sub(r"(?m)^[ \t]+|[ \t]+$", "", text)).strip()
