from upsolve.accounts.models import User
from upsolve.common.errors import UserError
from upsolve.courses.models import Course


def student_link(course: Course, key: str, user: User) -> None:
    """Lets `user` sign in as the student with this id, in place of anyone who could before."""
    if not course.students.filter(key=key).exists():
        raise UserError(f"There is no student “{key}” in {course}.")
    if other := course.students.filter(user=user).exclude(key=key).first():
        raise UserError(f"{user} is already the student “{other.key}” in {course}.")
    course.students.filter(key=key).update(user=user)
