"""Reduces a solution to typed tokens, without what only tells of its author.

Comments, layout, imports, definitions that nothing uses and the names the author chose are
all dropped, so that none of them can move an estimate.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cache
from typing import NamedTuple

import tree_sitter_cpp
import tree_sitter_java
import tree_sitter_python
from tree_sitter import Language, Node, Parser


class TokenType(IntEnum):
    SPECIAL = 0
    KEYWORD = 1
    OPERATOR = 2
    VARIABLE = 3
    FUNCTION = 4
    TYPE = 5
    LIBRARY = 6
    NUMBER = 7
    STRING = 8


class Token(NamedTuple):
    text: str
    type: TokenType
    loop_depth: int = 0


_GRAMMARS = {"cpp": tree_sitter_cpp, "python": tree_sitter_python, "java": tree_sitter_java}
_NOISE = re.compile(
    r"comment|^import|^future_import|^preproc_(include|call)|^package_d|^using_d|^line_cont"
)
_STRING = re.compile(r"^(raw_|concatenated_)?(string|char|character)(_literal)?$")
_LOOP = re.compile(r"^(for|while|do|enhanced_for)_(statement|range_loop|in_clause)$")
_NAMED_DEFINITION = re.compile(r"_(definition|declaration|specifier|def|declarator|parameter)$")
_BINDING_LIST = re.compile(r"(parameters|params|pattern|pattern_list|_target|_declarator)$")
_SCOPE = re.compile(r"^preproc_(if|ifdef|else|elif)$|^namespace_def|^declaration_list|^class_body")
_BODY = re.compile(r"^(compound_statement|block|field_declaration_list|.*_body|.*param.*)$")
_WORD = re.compile(
    r"""//.*|"(?:\\.|[^"\\])*"|'\\?.'|[A-Za-z_]\w*|\d[\w.]*|[-+*/%&|^<>=!]=|<<|>>|::|\+\+|--|\S"""
)
_UNSAID = {"std", "::", "const", "inline", "static", "register", "\\"}
_ENTRIES = {"main", "Main", "Solution"}
_OUTPUTS = {"print", "stdout"}
_PLACEHOLDERS = {
    TokenType.VARIABLE: "abcdeghijklmnopqrsuvwxyz",
    TokenType.FUNCTION: "αβγδεζηθ",
    TokenType.TYPE: "t",
}


@dataclass
class _Unit:
    """One top-level definition or statement."""

    tokens: list[Token] = field(default_factory=list)
    defines: set[str] = field(default_factory=set)
    declares: dict[str, TokenType] = field(default_factory=dict)

    @property
    def words(self) -> set[str]:
        return {token.text for token in self.tokens}


def tokenise(source: str, language: str = "") -> list[Token]:
    if not source.strip():
        return []
    units = [_read_unit(node) for node in _top_level(_parse(source, language))]
    return _rename(_used(units))


@cache
def _parser(language: str) -> Parser:
    return Parser(Language(_GRAMMARS[language].language()))


def _parse(source: str, language: str) -> Node:
    """Other languages get the grammar that fits best: tree-sitter still yields their tokens."""
    data = source.replace("\r\n", "\n").encode(errors="replace") + b"\n"
    if language in _GRAMMARS:
        return _parser(language).parse(data).root_node
    return min((_parser(name).parse(data).root_node for name in _GRAMMARS), key=_misfit)


def _misfit(root: Node) -> int:
    errors, pending = 0, [root]
    while pending:
        node = pending.pop()
        errors += max(1, node.end_byte - node.start_byte) * (node.is_error or node.is_missing)
        pending += [child for child in node.children if child.has_error or child.is_missing]
    return errors


def _top_level(root: Node) -> Iterator[Node]:
    pending = root.children[::-1]
    while pending:
        node = pending.pop()
        if node.type == "class_declaration" and b"void main" in (node.text or b""):
            pending += node.children[-1:]
        elif _SCOPE.search(node.type):
            pending += [c for c in node.named_children[::-1] if "identifier" not in c.type]
        elif node.is_named:
            yield node


def _read_unit(top: Node) -> _Unit:
    unit = _Unit()
    pending = [(top, "", "", 0, False)]
    while pending:
        node, parent, role, depth, is_local = pending.pop()
        kind = node.type
        if _NOISE.search(kind) or node.is_missing:
            continue
        if _STRING.match(kind):
            if parent != "expression_statement":  # a docstring is a comment
                unit.tokens.append(Token('"', TokenType.STRING, depth))
        elif node.child_count:
            depth += bool(_LOOP.match(kind))
            is_local = is_local or depth > 0 or bool(_BODY.match(kind))
            pending += [
                (child, kind, node.field_name_for_child(index) or "", depth, is_local)
                for index, child in enumerate(node.children)
            ][::-1]
        else:
            text = (node.text or b"").decode(errors="replace")
            if "identifier" in kind and (declared := _declared_as(kind, parent, role)):
                unit.declares.setdefault(text, declared)
                if not is_local:
                    unit.defines.add(text)
            unit.tokens += _leaf_tokens(text, kind, depth)
    if top.type in ("if_statement", "try_statement", "with_statement"):
        unit.defines.clear()
    return unit


def _declared_as(kind: str, parent: str, role: str) -> TokenType | None:
    if not (
        role == "declarator"
        or (role == "name" and (_NAMED_DEFINITION.search(parent) or _LOOP.match(parent)))
        or (role == "left" and (parent == "assignment" or _LOOP.match(parent)))
        or (not role and (_BINDING_LIST.search(parent) or parent.endswith("parameter")))
        or parent == "type_parameter_declaration"
    ):
        return None
    if kind == "type_identifier" or parent.startswith("class"):
        return TokenType.TYPE
    if "function" in parent or "method" in parent:
        return TokenType.FUNCTION
    return TokenType.VARIABLE


def _leaf_tokens(text: str, kind: str, depth: int) -> list[Token]:
    # A macro's body arrives as one unparsed leaf.
    is_raw = kind in ("preproc_arg", "ERROR")
    tokens = []
    for word in _WORD.findall(text) if is_raw else text.split():
        if word in _UNSAID or (is_raw and word.startswith("//")):
            continue
        if word[0].isdigit():
            tokens.append(Token(_number(word), TokenType.NUMBER, depth))
        elif word[0] in "\"'":
            tokens.append(Token('"', TokenType.STRING, depth))
        elif not word.isidentifier():
            tokens.append(Token(word, TokenType.OPERATOR, depth))
        else:
            is_name = "identifier" in kind or is_raw
            tokens.append(Token(word, TokenType.LIBRARY if is_name else TokenType.KEYWORD, depth))
    return tokens


def _number(literal: str) -> str:
    """Large constants keep their size only: 200005 and 2e5 are the same bound."""
    try:
        value = float(literal.lower().replace("'", "").rstrip("ulf"))
    except ValueError:
        return "hex"
    if value in (998244353, 1000000007):
        return "mod"
    return f"{value:g}" if value < 100 else f"e{len(f'{value:.0f}') - 1}"


def _used(units: list[_Unit]) -> list[_Unit]:
    """The units that the program's entry point reaches; all of them if it has none."""
    words = [unit.words for unit in units]
    types = {n for u in units for n in u.defines if u.declares[n] == TokenType.TYPE}
    for unit, mentioned in zip(units, words, strict=True):
        if not unit.defines and "operator" in mentioned:
            unit.defines = (mentioned & types) or {"(unused)"}
    definers: dict[str, list[int]] = {}
    for index, unit in enumerate(units):
        for name in unit.defines:
            definers.setdefault(name, []).append(index)
    reached = {i for i, unit in enumerate(units) if not unit.defines or unit.defines & _ENTRIES}
    pending = list(reached)
    while pending:
        found = {i for name in words[pending.pop()] for i in definers.pop(name, ())} - reached
        reached |= found
        pending += found
    if not any(words[index] & (_ENTRIES | _OUTPUTS) for index in reached):
        return units
    return [units[index] for index in sorted(reached)]


def _rename(units: list[_Unit]) -> list[Token]:
    declared = {name: kind for unit in units[::-1] for name, kind in unit.declares.items()}
    renamed: dict[str, str] = {}
    counts = dict.fromkeys(_PLACEHOLDERS, 0)
    tokens = []
    for token in (token for unit in units for token in unit.tokens):
        name = token.text
        # Short undeclared names are loop variables that a macro declares.
        is_authors = name in declared or (len(name) <= 2 and name not in ("if", "do"))
        if token.type == TokenType.LIBRARY and is_authors and name != "main":
            kind = declared.get(name, TokenType.VARIABLE)
            if name not in renamed:
                renamed[name] = _PLACEHOLDERS[kind][counts[kind] % len(_PLACEHOLDERS[kind])]
                counts[kind] += 1
            token = Token(renamed[name], kind, token.loop_depth)
        tokens.append(token)
    return tokens
