from django.utils import timezone

from tracing.course import Progress
from upsolve.accounts.services import password_generate, user_for
from upsolve.common.errors import UserError
from upsolve.courses.models import Course
from upsolve.courses.services import staff_add
from upsolve.demo.simulation import simulate
from upsolve.imports.services import import_tables
from upsolve.imports.tables import Kind, Table
from upsolve.mastery.services import refresh
from upsolve.students.services import student_link

SLUG, STUDENT = "demo", "s07"


def demo_load(progress: Progress) -> tuple[Course, str]:
    """Leaves a demo that is already there as it stands. Also returns any notice."""
    course = Course.objects.filter(slug=SLUG).first() or Course(
        slug=SLUG, title="Algorithms (demo)", is_simulated=True
    )
    if not course.is_simulated:
        raise UserError(
            f"A real course already has the slug “{SLUG}”. Change that in the admin site."
        )
    if not course.pk or not course.submissions.exists():
        term = simulate(ends=timezone.now().replace(minute=0, second=0, microsecond=0))
        kinds = Kind.PROBLEMS, Kind.STUDENTS, Kind.SUBMISSIONS, Kind.ROUNDS
        tables = [Table.of(kind, kind, getattr(term, kind)) for kind in kinds]
        import_tables(course, tables, "The simulated term", progress=progress)
    return course, refresh(course, progress)


def demo_accounts(course: Course) -> dict[str, tuple[str, str]]:
    """An address and a new password for each role. They reach the demo course and no other."""
    users = {role: user_for(f"{role}@demo.invalid") for role in ("instructor", "student")}
    staff_add(course, users["instructor"])
    student_link(course, STUDENT, users["student"])
    return {role: (user.email, password_generate(user)) for role, user in users.items()}
