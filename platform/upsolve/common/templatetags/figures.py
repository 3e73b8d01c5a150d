from django import template

register = template.Library()


@register.filter
def percent(share: float) -> str:
    """Never 0% or 100%: nothing that Upsolve predicts is certain."""
    return f"{min(max(round(share * 100), 1), 99)}%"


@register.filter
def selected(given: object, option: object) -> str:
    """A query's value is text, and an option's may be a number."""
    return "selected" if str(given) == str(option) else ""
