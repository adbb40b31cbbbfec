"""The base of every form that edits stored values: a save from an older tab undoes nobody's change.

The form carries what it showed. A field that the person left alone keeps its stored value, the items that
they added to or took from a list are added to or taken from the stored list, and a field that two people
changed differently is an error that shows the other's value.
"""

import hashlib
import json
from collections.abc import Iterable, Sequence
from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.html import format_html

from core.text import shorten

SHOWN = "shown_values"

Value = str | bool | list[str]


class ListField(forms.CharField):
    """A list that is typed as text. Its initial value is a list too."""

    separator = "\n"

    def split(self, text: str) -> Iterable[str]:
        return text.splitlines()

    def prepare_value(self, value: Any) -> Any:
        return self.separator.join(value) if isinstance(value, list) else value


class EditForm(forms.Form):
    """Give it the stored values as `initial`, also when it is bound, and render `shown_input` in it."""

    conflicts: Sequence[str] = ()

    def full_clean(self) -> None:
        if self.is_bound:
            self.conflicts = self._merge()
        super().full_clean()
        for name in self.conflicts:
            self.add_error(
                name,
                f"Not saved yet: someone has changed this to {self._describe_stored(name)} since you opened "
                "the page. Save again to replace that with yours.",
            )

    def shown_input(self) -> str:
        shown = {name: _fingerprint(self._stored(name)) for name in self.fields}
        return format_html('<input type="hidden" name="{}" value="{}">', SHOWN, json.dumps(shown))

    def _merge(self) -> list[str]:
        """Rewrites `data` as if the person had made their edits on the stored values. Returns conflicts."""
        shown, conflicts = _parse_shown(self.data.get(SHOWN)), []
        merged = QueryDict(mutable=True)
        merged.update(self.data)
        for name in self.fields.keys() & shown.keys():
            stored, typed = self._stored(name), self._comparable(name, self[name].data)
            if _fingerprint(stored) == shown[name]:
                continue
            if isinstance(stored, list) and isinstance(typed, list) and isinstance(shown[name], list):
                before, after = set(map(str, shown[name])), set(typed)
                kept = [item for item in stored if item in after or item not in before]
                added = [item for item in typed if item not in before]
                self._put(merged, name, list(dict.fromkeys(kept + added)))
            elif _fingerprint(typed) == shown[name]:
                self._put(merged, name, stored)
            elif typed != stored:
                conflicts.append(name)
        self.data = merged
        return conflicts

    def _stored(self, name: str) -> Value:
        return self._comparable(name, self.fields[name].prepare_value(self[name].initial))

    def _comparable(self, name: str, value: Any) -> Value:
        field = self.fields[name]
        if isinstance(field, forms.BooleanField):
            return bool(value)
        if isinstance(field, forms.MultipleChoiceField):
            return sorted(map(str, value or ()))
        # A browser sends line ends as CRLF.
        text = "" if value is None else str(value).replace("\r\n", "\n").strip()
        if isinstance(field, ListField):
            return [item.strip() for item in field.split(text) if item.strip()]
        return text

    def _put(self, data: QueryDict, name: str, value: Value) -> None:
        field = self.fields[name]
        if isinstance(field, forms.MultipleChoiceField) and isinstance(value, list):
            data.setlist(self.add_prefix(name), value)
        else:
            data[self.add_prefix(name)] = str(field.prepare_value(value))

    def _describe_stored(self, name: str) -> str:
        stored = self._stored(name)
        labels = {str(value): label for value, label in getattr(self.fields[name], "choices", ())}
        return f"“{shorten(str(labels.get(str(stored), stored)), 2000)}”" if stored else "nothing"


class EditModelForm(EditForm, forms.ModelForm):
    pass


def _fingerprint(value: Value) -> Value:
    """A text may be a megabyte long, and need only be recognized."""
    return hashlib.sha256(value.encode()).hexdigest()[:16] if isinstance(value, str) else value


def _parse_shown(sent: str | None) -> dict[str, Any]:
    try:
        return dict(json.loads(sent or "{}"))
    except (ValueError, TypeError, RecursionError):
        return {}
