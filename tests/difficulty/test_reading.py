import pytest
from hypothesis import given
from hypothesis import strategies as st

from difficulty.features import TAGS, read
from difficulty.problems import Problem
from difficulty.solutions import TokenType, tokenise
from difficulty.statements import standardise

PLAIN_AND_DRESSED = {
    "cpp": (
        "int main(){int n;cin>>n;long long s=0;for(int i=0;i<n;i++)s+=i;cout<<s;}",
        """// rating 3500
        #include <bits/stdc++.h>
        using namespace std;
        #define UNUSED(x) ((x) * 2)
        struct Tree { int at[99]; int get(int k) { return k ? at[k] + get(k / 2) : 0; } };
        int main() {
            int count; cin >> count;  /* read it */
            long long total = 0;
            for (int step = 0; step < count; step++) total += step;
            std::cout << total;
        }""",
    ),
    "python": (
        "n=int(input())\nprint(sum(i for i in range(n)))",
        'import os\n"""Hard."""\ndef unused(x):\n    return x * x\n\n'
        "count = int(input())  # read\nprint(sum(step for step in range(count)))\n",
    ),
    "java": (
        "class A{public static void main(String[] a){int n=5;System.out.println(n*n);}}",
        """import java.util.*;
        public class Main { /** Never called. */ static int unused(int x) { return x; }
          public static void main(String[] args) { int side = 5; System.out.println(side * side); }
        }""",
    ),
}


@pytest.mark.parametrize("language", PLAIN_AND_DRESSED)
def test_comments_layout_names_and_an_unused_template_leave_no_trace(language):
    plain, dressed = PLAIN_AND_DRESSED[language]
    assert len(tokenise(plain, language)) > 15
    assert tokenise(dressed, language) == tokenise(plain, language) == tokenise(dressed)


def test_tokens_have_types():
    tokens = tokenise('int f(int x){return x+7;} int main(){printf("%d",f(1));}', "c")
    types = {token.text: token.type for token in tokens}
    assert types["return"] == TokenType.KEYWORD
    assert types["7"] == TokenType.NUMBER
    assert types["printf"] == TokenType.LIBRARY
    assert {TokenType.FUNCTION, TokenType.VARIABLE, TokenType.STRING} < set(types.values())


def test_a_language_without_a_grammar_still_gives_tokens():
    rust = 'fn main() { let mut s = 0; for i in 0..9 { s += i; } println!("{}", s); }'
    assert {"for", "+="} < {token.text for token in tokenise(rust, "rust")}


@pytest.mark.parametrize("typed", [r"$n \le 10^{5}$", "n <= 100000", "N ≤ 100,000", "n ≤ 10⁵"])
def test_a_bound_has_one_spelling(typed):
    assert standardise(typed) == "n ≤ 10^5"


@given(st.text(), st.text(), st.sampled_from(["", "cpp", "python", "java"]))
def test_any_text_can_be_read(statement, solution, language):
    assert (read(Problem(statement, solution, language)).features >= 0).all()


@pytest.mark.parametrize(
    ("skill", "tags"),
    [
        ("Shortest Paths", ["shortest paths"]),
        ("shortest-path", ["shortest paths"]),
        ("dynamic_programming", ["dp"]),
        ("2SAT", ["2-sat"]),
        ("BFS", ["dfs and similar"]),
        ("BF", []),
        ("Loops", []),
    ],
)
def test_a_skill_finds_its_tag_however_it_is_spelled(skill, tags):
    marks = read(Problem("", skills=(skill,))).tags
    assert [tag for tag, mark in zip(TAGS, marks, strict=True) if mark] == tags
