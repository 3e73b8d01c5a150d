from collections.abc import Callable

from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest

Handler = Callable[[HttpRequest], HttpResponse]


def refuse_nul(get_response: Handler) -> Handler:
    """PostgreSQL can neither store nor search for this character."""

    def middleware(request: HttpRequest) -> HttpResponse:
        is_form = request.content_type == "application/x-www-form-urlencoded"
        if "%00" in request.get_full_path() or (is_form and b"%00" in request.body):
            return HttpResponseBadRequest("Text cannot hold a NUL.\n", content_type="text/plain")
        return get_response(request)

    return middleware
