"""What every page of a course shares: its access check, its frame, and how it says no."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import Any

from django.contrib import messages
from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse, HttpResponseNotAllowed
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.cache import add_never_cache_headers
from django.utils.http import url_has_allowed_host_and_scheme

from upsolve.common.errors import UserError
from upsolve.courses.access import STAFF, Access, Rule, access_to
from upsolve.students.models import Student
from upsolve.students.selectors import enrolled

View = Callable[..., HttpResponse]
PROJECTOR = "projector"


def page(
    rule: Rule = STAFF, methods: tuple[str, ...] = ("GET", "HEAD"), projectable: bool = False
) -> Callable[[View], View]:
    """Hands the view an `Access` in place of the slug.

    While projecting, only a `projectable` page is shown, so a new page cannot leak by oversight.
    """

    def decorate(view: View) -> View:
        @wraps(view)
        def checked(request: HttpRequest, slug: str, **arguments: Any) -> HttpResponse:
            try:
                access = access_to(request.user, slug, rule, request.method)
                if request.method not in methods:
                    return HttpResponseNotAllowed(methods)
                access = replace(
                    access, is_projected=access.is_staff and PROJECTOR in request.session
                )
                with timezone.override(access.course.time_zone):
                    if access.is_projected and not projectable:
                        response = show(request, access, "courses/projected.html")
                    else:
                        response = view(request, access, **arguments)
            except UserError as error:
                messages.error(request, str(error))
                response = back(request)
            add_never_cache_headers(response)  # lab computers are shared
            return response

        return checked

    return decorate


def action(rule: Rule = STAFF, projectable: bool = False) -> Callable[[View], View]:
    return page(rule, ("POST",), projectable)


def form_page(rule: Rule = STAFF) -> Callable[[View], View]:
    return page(rule, ("GET", "HEAD", "POST"))


def show(request: HttpRequest, access: Access, template: str, **context: Any) -> HttpResponse:
    return render(request, template, {"access": access, "course": access.course, **context})


def page_of(request: HttpRequest, rows: Any, size: int) -> Page:
    return Paginator(rows, size).get_page(request.GET.get("page"))


def back(request: HttpRequest, success: str = "") -> HttpResponse:
    if success:
        messages.success(request, success)
    came_from = request.headers.get("Referer", "")
    return redirect(
        came_from if url_has_allowed_host_and_scheme(came_from, request.get_host()) else "/"
    )


def valid(form: BaseForm) -> dict[str, Any]:
    """For short forms, whose page need not be shown again with what was typed."""
    if not form.is_valid():
        name, (error, *_) = next(iter(form.errors.items()))
        raise UserError(f"{form[name].label}: {error}" if name in form.fields else str(error))
    return form.cleaned_data


def submitted(form: BaseForm, save: Callable[[], Any]) -> Any:
    """For long forms: gives what `save` does, or None with the reason on the form."""
    try:
        return save() if form.is_valid() else None
    except UserError as error:
        form.add_error(None, str(error))
        return None


def number_in(data: Any, name: str) -> int:
    """A row's number from a query or a form, or 0, which no row has."""
    text = data.get(name, "")
    return int(text) if text.isascii() and text.isdigit() and len(text) < 18 else 0


def chosen_students(request: HttpRequest, access: Access) -> QuerySet[Student]:
    section = number_in(request.GET, "section")
    return enrolled(access.course).filter(**{"sections": section} if section else {})
