import polars as pl
from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from upsolve.courses.access import Access
from upsolve.courses.forms import NamesField
from upsolve.courses.pages import action, back, chosen_students, page, page_of, show, valid
from upsolve.mastery.heatmap import skill_summaries
from upsolve.mastery.placement import placement_of
from upsolve.mastery.selectors import THIN_EVIDENCE, grid_of
from upsolve.problems import services
from upsolve.problems.selectors import Filter, problem_rows


class SkillsForm(forms.Form):
    names = NamesField(label="Skills")


@page(projectable=True)
def skills(request: HttpRequest, access: Access) -> HttpResponse:
    grid = grid_of(placement_of(access.course), chosen_students(request, access))
    rules = access.course.tag_rules.select_related("skill")
    return show(request, access, "problems/skills.html", skills=skill_summaries(grid), rules=rules)


@page(projectable=True)
def skill(request: HttpRequest, access: Access, pk: int) -> HttpResponse:
    skill, placement = (
        get_object_or_404(access.course.skills.all(), pk=pk),
        placement_of(access.course),
    )
    grid = grid_of(placement, chosen_students(request, access), access.is_projected)
    rows = (
        grid.table()
        .filter(pl.col("skill") == skill.name)
        .join(grid.students, left_on="student", right_on="key")
    )
    rows = rows.with_columns(is_thin=pl.col("evidence") < THIN_EVIDENCE).sort(
        "mastery", nulls_last=True
    )
    shown = page_of(request, range(len(rows)), 40)
    problems = problem_rows(
        placement, access.sees_hidden, Filter(skill=skill.name, sort="most attempted")
    )
    return show(
        request, access, "problems/skill.html", skill=skill, placement=placement, page=shown,
        students=rows[list(shown)].to_dicts(), problems=problems.head(15).to_dicts(),
        summary=next((own for own in skill_summaries(grid) if own["id"] == pk), None),
    )  # fmt: skip


@action()
def add(request: HttpRequest, access: Access) -> HttpResponse:
    services.skills_add(access.course, valid(SkillsForm(request.POST))["names"])
    return back(request)


@action()
def mark_taught(request: HttpRequest, access: Access) -> HttpResponse:
    course, ticked = access.course, request.POST.getlist("taught")
    taught = [skill.pk for skill in course.skills.all() if str(skill.pk) in ticked]
    services.skills_mark_taught(course, course.skills.filter(pk__in=taught), True)
    services.skills_mark_taught(course, course.skills.exclude(pk__in=taught), False)
    return back(request, "Saved. Ladders and sets now keep to what is taught.")


@action()
def change(request: HttpRequest, access: Access, pk: int) -> HttpResponse:
    skill = get_object_or_404(access.course.skills.all(), pk=pk)
    if "delete" in request.POST:
        services.skill_delete(skill)
    else:
        services.skill_rename(skill, request.POST.get("name", ""))
    return redirect("skills", access.course.slug)
