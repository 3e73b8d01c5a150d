"""What each judge's verdicts mean. One that is not listed is never a student's failure."""

import re
from typing import NamedTuple

from django.db import models

from tracing.course import Verdict


class Outcome(models.IntegerChoices):
    SOLVED = 0
    PARTIAL = 1
    FAILED = 2
    PENDING = 3
    IGNORED = 4


class Meaning(NamedTuple):
    outcome: Outcome
    evidence: Verdict | None  # how the tracer reads it, if at all
    is_known: bool = True


_SPELLINGS = {
    Meaning(Outcome.SOLVED, Verdict.ACCEPTED): "ok ac accepted correct passed pass solved success",
    Meaning(Outcome.PARTIAL, Verdict.PARTIAL): "partial partiallycorrect partiallyaccepted",
    Meaning(Outcome.FAILED, Verdict.WRONG): (
        "wronganswer wa wrong incorrect challenged hacked presentationerror pe nooutput"
        " outputlimitexceeded outputlimit ole"
    ),
    Meaning(Outcome.FAILED, Verdict.TOO_SLOW): (
        "timelimitexceeded timelimit tle timeout idlenesslimitexceeded"
    ),
    Meaning(Outcome.FAILED, Verdict.CRASHED): (
        "runtimeerror runerror rte re ir error memorylimitexceeded memorylimit mle securityviolated"
    ),
    Meaning(Outcome.FAILED, Verdict.NOT_COMPILED): "compilationerror compileerror compilererror ce",
    Meaning(Outcome.PENDING, None): "testing submitted pending queued judging wj wr",
    # On Codeforces FAILED is the judge's failure, not the student's.
    Meaning(Outcome.IGNORED, None): (
        "skipped rejected failed crashed inputpreparationcrashed ie internalerror je ab aborted"
    ),
}
_MEANINGS = {word: meaning for meaning, words in _SPELLINGS.items() for word in words.split()}
MEANINGS = (
    "OK", "PARTIAL", "WRONG_ANSWER", "TIME_LIMIT_EXCEEDED", "RUNTIME_ERROR", "COMPILATION_ERROR",
    "TESTING", "SKIPPED",
)  # fmt: skip
_MEANINGS[""] = Meaning(Outcome.PENDING, None)


def read_verdict(raw: str) -> Meaning:
    """What `explained` put in brackets decides; else the words do, less any "on test 3"."""
    found = re.search(r"\(([A-Z_]+)\)$", raw)
    word = re.sub(r"[\s_-]|on (pre)?test \d+$", "", (found[1] if found else raw).lower())
    return _MEANINGS.get(word, Meaning(Outcome.IGNORED, None, False))


def explained(raw: str, meaning: str) -> str:
    """Keeps a judge's own word, with one of MEANINGS where it would be read otherwise."""
    return raw if read_verdict(raw) == read_verdict(meaning) else f"{raw[:150]} ({meaning})"
