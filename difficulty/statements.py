"""One spelling for the symbols in a statement, whichever way they were typed."""

import re
import unicodedata

_SYMBOLS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"!\[[^\]]*\]\([^)]*\)", " picture "),
        (r"\]\([^)]*\)|https?://\S+", " "),
        (r"\\leq?(slant)?(?![a-z])|\\lt(?![a-z])|<=|≤|<", " ≤ "),
        (r"\\geq?(slant)?(?![a-z])|\\gt(?![a-z])|>=|≥|>", " ≥ "),
        (r"\\neq?(?![a-z])|!=", " ≠ "),
        (r"\\cdot(?![a-z])|\\times|·|⋅", " × "),
        (r"\\[lc]?dots|\.\.\.", " … "),
        (r"\\oplus|⊕", " xor "),
        (r"\\(text[a-z]*|math[a-z]*|operatorname|left|right|limits|displaystyle)(?![a-z])", " "),
        (r"(?<=\d)(\\[,; ]|[, ])(?=\d{3}(?!\d))", ""),
        (r"[$`#*{}\\]", ""),
        (r"(?<![\d.])1(0{3,18})(?!\d)", lambda found: f"10^{len(found[1])}"),
        (r"\s+", " "),
    )
]
_NOTES = re.compile(r"^#+ *(notes?|explanations?)\b.*?(?=^#|\Z)", re.I | re.M | re.S)


def standardise(statement: str) -> str:
    """Worked examples go, so that the text ends with its constraints."""
    text = _NOTES.sub("", statement).strip() or statement
    text = re.sub("(?<=\\d)([⁰¹²³⁴-⁹]+)", r"^\1", text)
    text = unicodedata.normalize("NFKC", text).lower()
    for pattern, replacement in _SYMBOLS:
        text = pattern.sub(replacement, text)
    return text.strip()
