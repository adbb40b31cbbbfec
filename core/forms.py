from collections.abc import Iterator
from contextlib import contextmanager

from django.core.exceptions import ValidationError
from django.forms import BaseForm
from django.http import HttpResponse
from django.utils.html import format_html


@contextmanager
def errors_on_form(form: BaseForm) -> Iterator[None]:
    """Adds a ValidationError to the form's errors, so that the view can show the bound form again."""
    try:
        yield
    except ValidationError as error:
        by_field = error.message_dict if hasattr(error, "error_dict") else {"": error.messages}
        for name, messages in by_field.items():
            for message in messages:
                form.add_error(name if name in form.fields else None, message)


def note_response(kind: str, message: str) -> HttpResponse:
    """A one-line response to an htmx form. `kind` is "error" or "success"."""
    return HttpResponse(format_html('<p class="note {}">{}</p>', kind, message))


def refusal(redirect: HttpResponse) -> HttpResponse:
    """Marks a redirect after a form that was not saved: its draft is kept, and it can be sent again."""
    redirect.is_refusal = True  # type: ignore[attr-defined]
    return redirect


def is_refusal(response: object) -> bool:
    return getattr(response, "is_refusal", False)
