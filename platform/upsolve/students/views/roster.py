"""Who is in the course: adding, inviting, correcting, merging and erasing."""

from django.contrib import messages
from django.db.models import Q
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect

from upsolve.common.errors import UserError
from upsolve.courses.access import EVEN_ARCHIVED, INSTRUCTORS, Access
from upsolve.courses.invitations import invite_students
from upsolve.courses.pages import (
    action,
    back,
    chosen_students,
    form_page,
    number_in,
    page,
    page_of,
    show,
    submitted,
    valid,
)
from upsolve.students import services
from upsolve.students.forms import HandleForm, StudentForm
from upsolve.students.merging import students_merge
from upsolve.students.models import Student
from upsolve.students.privacy import student_erase, student_record
from upsolve.students.selectors import enrolled

_FILTERS = {
    "no account": Q(user=None),
    "no handle": Q(handles=None),
    "handle not read": Q(handles__error__gt=""),
}


@page()
def roster(request: HttpRequest, access: Access) -> HttpResponse:
    students, only = chosen_students(request, access), request.GET.get("only", "")
    if only == "dropped":
        students = access.course.students.filter(is_dropped=True)
    students = students.filter(_FILTERS.get(only, Q())).distinct()
    if search := request.GET.get("q", "").strip():
        students = students.filter(
            Q(key__icontains=search) | Q(name__icontains=search) | Q(email__icontains=search)
        )
    students = students.order_by("name", "key").prefetch_related("sections", "handles")
    return show(
        request, access, "students/roster.html", filters=[*_FILTERS, "dropped"], form=StudentForm(),
        page=page_of(request, students, 50),
        uninvited=enrolled(access.course).filter(user=None).count(),
    )  # fmt: skip


@action()
def add(request: HttpRequest, access: Access) -> HttpResponse:
    fields = valid(StudentForm(request.POST))
    sections = fields.pop("sections")
    return back(
        request,
        f"Added {services.student_save(Student(course=access.course, **fields), sections)}.",
    )


@action()
def invite(request: HttpRequest, access: Access) -> HttpResponse:
    students = enrolled(access.course).filter(user=None).order_by("name", "key")
    if "student" in request.POST:
        students = access.students().filter(pk=number_in(request.POST, "student"))
    sent = invite_students(access.course, request.build_absolute_uri, students)
    return show(request, access, "courses/invited.html", sent=sent)


@form_page(INSTRUCTORS)
def manage(request: HttpRequest, access: Access, pk: int) -> HttpResponse:
    student = access.student(pk=pk)
    form = StudentForm(
        request.POST or None, initial=vars(student) | {"sections": list(student.sections.all())}
    )

    def save() -> Student:
        edited, sections = access.student(pk=pk), form.cleaned_data.pop("sections")
        vars(edited).update(form.cleaned_data, is_dropped="is_dropped" in request.POST)
        return services.student_save(edited, sections)

    if submitted(form, save):
        return back(request, "Saved.")
    return show(
        request,
        access,
        "students/manage.html",
        student=student,
        form=form,
        handle_form=HandleForm(auto_id="new_%s"),
    )


@action()
def handle(request: HttpRequest, access: Access, pk: int) -> HttpResponse:
    student, existing = access.student(pk=pk), None
    if "handle" in request.POST:
        existing = get_object_or_404(student.handles.all(), pk=number_in(request.POST, "handle"))
    if existing and "remove" in request.POST:
        services.handle_remove(existing, with_work=request.POST["remove"] == "work")
    else:
        services.handle_set(student, **valid(HandleForm(request.POST)), replacing=existing)
    return back(request, "Saved.")


@action()
def unlink(request: HttpRequest, access: Access, pk: int) -> HttpResponse:
    services.student_unlink(access.student(pk=pk), access.user)
    return back(request)


@action()
def merge(request: HttpRequest, access: Access, pk: int) -> HttpResponse:
    student, key = access.student(pk=pk), request.POST.get("other", "").strip()
    if not (other := access.students().filter(key=key).first()):
        raise UserError(f"There is no student with the id “{key}”.")
    students_merge(student, other, access.user)
    return back(request, f"{key} is now part of {student}.")


@page(INSTRUCTORS)
def record(request: HttpRequest, access: Access, pk: int) -> HttpResponse:
    headers = {"Content-Disposition": f'attachment; filename="student-{pk}.json"'}
    return JsonResponse(student_record(access.student(pk=pk), access.user), headers=headers)


@action(EVEN_ARCHIVED)
def erase(request: HttpRequest, access: Access, pk: int) -> HttpResponse:
    student = access.student(pk=pk)
    if request.POST.get("confirm", "").strip() != student.key:
        raise UserError("Type the student's id to confirm.")
    student_erase(student, access.user)
    messages.success(
        request, "The student has been erased, and no import or sync will bring them back."
    )
    return redirect("people", access.course.slug)
