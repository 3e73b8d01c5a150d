"""Renders a statement's Markdown and maths as HTML that can run nothing and load nothing."""

from html import escape
from typing import Any

import nh3
from django.utils.safestring import SafeString, mark_safe
from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin

_MATHML = {
    "math", "mfrac", "mi", "mn", "mo", "mover", "mroot", "mrow", "mspace", "msqrt", "mstyle",
    "msub", "msubsup", "msup", "mtable", "mtd", "mtext", "mtr", "munder", "munderover",
}  # fmt: skip
_ATTRIBUTES = {
    "a": {"href"},
    "math": {"display"},
    "mi": {"mathvariant"},
    "mo": {"stretchy"},
    "mfrac": {"linethickness"},
}


def _maths(source: str, options: dict[str, Any]) -> str:
    try:
        return convert(source, display="block" if options["display_mode"] else "inline")
    except Exception:  # the converter has a different error for each kind of bad TeX
        return f"<code>{escape(source)}</code>"


_MARKDOWN = (
    MarkdownIt("js-default")
    .disable("image")
    .use(dollarmath_plugin, renderer=_maths, double_inline=True)
)


def render_statement(statement: str) -> SafeString:
    html = _MARKDOWN.render(statement)
    return mark_safe(
        nh3.clean(html, tags=(nh3.ALLOWED_TAGS - {"img"}) | _MATHML, attributes=_ATTRIBUTES)
    )
