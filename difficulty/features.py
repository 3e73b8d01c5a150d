"""Explicit features: limits, sample sizes, tags, and counts over the statement and the code."""

import re
import zlib
from collections import Counter
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from difficulty import solutions, statements
from difficulty.problems import Problem
from difficulty.solutions import Token, TokenType

# Codeforces' tags, each with the names that other judges and syllabuses give it.
_TAGS = (
    "2-sat", "binary search", "bitmasks|bit manipulation|bitmask", "brute force|enumeration",
    "chinese remainder theorem", "combinatorics", "constructive algorithms|constructive",
    "data structures|segment tree|binary indexed tree|heap (priority queue)|ordered set",
    "dfs and similar|dfs|bfs|depth-first search|breadth-first search", "divide and conquer",
    "dp|dynamic programming", "dsu|union find", "expression parsing", "fft", "flows",
    "games|game theory", "geometry", "graph matchings", "graphs|graph", "greedy",
    "hashing|rolling hash", "implementation|simulation", "interactive", "math|maths",
    "matrices", "meet-in-the-middle", "number theory", "probabilities|probability",
    "schedules", "shortest paths|shortest path", "sortings|sorting",
    "string suffix structures|suffix array", "strings|string", "ternary search", "trees|tree",
    "two pointers|sliding window",
)  # fmt: skip
TAGS = tuple(names.split("|")[0] for names in _TAGS)


def _bare(name: str) -> str:
    """One spelling for "Shortest Paths", "shortest-path" and "shortest_paths"."""
    return re.sub(r"[\W_]|(?<=\w{3})s$", "", name.casefold())


_TAG_INDEX = {_bare(name): index for index, names in enumerate(_TAGS) for name in names.split("|")}
_CODE_WORDS = (
    "for while do", "if elif", "else", "return", "break continue", "[", "(", "{", "=",
    "struct class", "% %= mod", "+ += ++", "- -= --", "* *=", "/ /= //",
    "^ ^= | |= & &= ~", "&& || and or",
    "== !=", "< > <= >=", ". ->", "min max", "sort sorted", "vector list", "double float",
    "map set multiset dict unordered_map", "queue deque priority_queue heappush",
    "cin scanf input", "cout printf puts print", "lower_bound upper_bound bisect_left",
)  # fmt: skip
_STATEMENT_MARKS = ("≤", "_", "^", "=", ". ", "modulo", "quer", "picture", "test case", "sum of")
# Past these sizes the rest tells nothing more, and would only cost time.
MAX_STATEMENT_CHARACTERS, MAX_SOLUTION_CHARACTERS = 30_000, 200_000


@dataclass(frozen=True)
class Reading:
    """A problem as the models read it. A missing part is empty, or all zeros."""

    text: str
    code: list[Token]
    parts: dict[str, np.ndarray]
    skills: frozenset[str]  # in the course's own words, whether or not they stand for a tag

    def without(self, *names: str) -> Reading:
        parts = {name: values * (name not in names) for name, values in self.parts.items()}
        code = [] if "code" in names else self.code
        return Reading(self.text, code, parts, frozenset() if "tags" in names else self.skills)

    @property
    def features(self) -> np.ndarray:
        return np.concatenate(list(self.parts.values()), dtype=np.float32)

    @property
    def tags(self) -> np.ndarray:
        return self.parts["tags"][: len(TAGS)]


# How often training hides each optional part, so that its absence says nothing of difficulty.
HIDE_CHANCE = {"code": 0.15, "limits": 0.2, "samples": 0.2, "tags": 0.3}


def hide_at_random(
    reading: Reading, random: np.random.Generator, chances: dict[str, float] = HIDE_CHANCE
) -> Reading:
    hides_all = random.random() < 0.08
    return reading.without(*(n for n, p in chances.items() if hides_all or random.random() < p))


def read(problem: Problem) -> Reading:
    text = statements.standardise(problem.statement[-MAX_STATEMENT_CHARACTERS:])
    code = solutions.tokenise(problem.solution[-MAX_SOLUTION_CHARACTERS:], problem.language)
    parts = {
        "text": _statement_counts(text),
        "code": _code_counts(code),
        "limits": _limits(problem),
        "samples": _sample_sizes(problem),
        "tags": _tags(problem),
    }
    return Reading(text, code, parts, frozenset(map(str.casefold, problem.skills)))


def _logs(counts: list[float]) -> np.ndarray:
    return np.log1p(np.array(counts, dtype=np.float32))


def _statement_counts(text: str) -> np.ndarray:
    powers = [int(power) for power in re.findall(r"≤ (?:\d+ × )?10\^(\d\d?)", text)]
    powers += [len(bound) - 1 for bound in re.findall(r"≤ (\d{1,18})(?![\d^]| ×)", text)]
    sizes = np.bincount(np.clip(np.array(powers, dtype=int), 0, 10), minlength=11)
    words = text.split()
    marks = [text.count(mark) for mark in _STATEMENT_MARKS]
    return _logs([len(text), len(words), len(set(words)), *marks, *sizes])


def _code_counts(code: list[Token]) -> np.ndarray:
    words = Counter(token.text for token in code)
    types = Counter(token.type for token in code)
    depths = Counter(min(token.loop_depth, 4) for token in code)
    shapes = [token.text if token.type != TokenType.VARIABLE else "v" for token in code]
    brackets = accumulate((token.text in "([") - (token.text in ")]") for token in code)
    return _logs([
        bool(code), len(code), len(words), max(brackets, default=0),
        # Compressed size measures how much there is to the code once repetition is set aside.
        len(zlib.compress(" ".join(token.text for token in code).encode())) * bool(code),
        len(set(zip(shapes, shapes[1:], shapes[2:], strict=False))),
        len({token.text for token in code if token.type == TokenType.FUNCTION}),
        len({token.text for token in code if token.type == TokenType.VARIABLE}),
        *(types[kind] for kind in TokenType),
        *(depths[depth] for depth in range(5)),
        *(sum(words[word] for word in group.split()) for group in _CODE_WORDS),
    ])  # fmt: skip


def _limits(problem: Problem) -> np.ndarray:
    seconds = min((problem.time_limit_ms or 0) / 1000, 15)
    memory = min((problem.memory_limit_mb or 0) / 256, 4)
    return _logs([seconds > 0, seconds, memory > 0, memory])


def _sample_sizes(problem: Problem) -> np.ndarray:
    inputs, outputs = (" ".join(sample[side] for sample in problem.samples) for side in (0, 1))
    sizes = [len(inputs), len(inputs.split()), len(outputs), len(outputs.split())]
    return _logs([bool(problem.samples), len(problem.samples), *sizes])


def tag_of(skill: str) -> str | None:
    """The Codeforces tag that a skill's name stands for, if any."""
    index = _TAG_INDEX.get(_bare(skill))
    return None if index is None else TAGS[index]


def _tags(problem: Problem) -> np.ndarray:
    named = set(map(tag_of, problem.skills))
    marks = np.array([tag in named for tag in TAGS], dtype=np.float32)
    return np.concatenate([marks, _logs([bool(marks.any()), float(marks.sum())])])


FEATURE_COUNT = len(read(Problem("")).features)
CODE_FEATURE_COUNT = len(_code_counts([]))
