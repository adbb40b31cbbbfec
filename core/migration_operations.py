"""Migrations import this, so its behaviour must never change."""

from typing import Any

from django.db import migrations


class CopyModel(migrations.CreateModel):
    """A state operation that declares another app's model in this app, on the same table."""

    def __init__(self, name: str, *, from_app: str) -> None:
        super().__init__(name, [])
        self.from_app = from_app

    def state_forwards(self, app_label: str, state: Any) -> None:
        original, fields = state.models[self.from_app, self.name_lower], []
        for name, field in original.fields.items():
            _, _, args, kwargs = field.deconstruct()
            target_app, _, target = kwargs.get("to", "").partition(".")
            if target_app == self.from_app:
                kwargs["to"] = f"{app_label}.{target}"
            fields.append((name, type(field)(*args, **kwargs)))
        options = original.options | {"db_table": f"{self.from_app}_{self.name_lower}"}
        migrations.CreateModel(self.name, fields, options).state_forwards(app_label, state)
