from collections.abc import Iterator
from contextlib import contextmanager

from django.core.exceptions import ValidationError
from django.forms import BaseForm
from django.http import HttpResponse
from django.utils.html import format_html


@contextmanager
def errors_on_form(form: BaseForm) -> Iterator[None]:
    """Puts an action's refusal on the form, which is then shown again with what was typed."""
    try:
        yield
    except ValidationError as error:
        by_field = error.message_dict if hasattr(error, "error_dict") else {"": error.messages}
        for name, messages in by_field.items():
            for message in messages:
                form.add_error(name if name in form.fields else None, message)


def note_response(kind: str, words: str) -> HttpResponse:
    """The answer to a form that htmx sent: one line, as an `error` or a `success`."""
    return HttpResponse(format_html('<p class="note {}">{}</p>', kind, words))
