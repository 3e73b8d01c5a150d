from django.db import transaction

from upsolve.courses.services import mark_stale
from upsolve.submissions.models import Submission


@transaction.atomic
def submission_exclude(submission: Submission, is_excluded: bool) -> None:
    Submission.objects.filter(pk=submission.pk).update(is_excluded=is_excluded)
    submission.is_excluded = is_excluded
    mark_stale(submission.course, [submission.student_id])
