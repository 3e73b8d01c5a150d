from upsolve.practice.models import Skip
from upsolve.problems.bank import bank_of
from upsolve.problems.models import Problem
from upsolve.problems.selectors import row_of
from upsolve.students.models import Student


def problem_skip(student: Student, problem: Problem) -> Skip:
    row_of(bank_of(student.course), problem.pk, sees_hidden=False)
    return student.skips.get_or_create(problem=problem)[0]
