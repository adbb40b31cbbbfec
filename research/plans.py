"""What a plan may hold, and which of its addresses a person typed."""

from collections.abc import Iterable

from django.core.exceptions import ValidationError

from conversations.engine.tools.fetch import written_in
from core.text import one_line, shorten
from research.models import Study
from websearch.models import SearchSettings

MAX_QUESTION = 10_000
# In characters.
LONGEST = {"steps": 1000, "rows": 300, "columns": 200}

Plan = dict[str, list[str]]


def limits(kind: str) -> dict[str, int]:
    """The lists that this kind of plan has, with the organization's limit for each."""
    options = SearchSettings.objects.get()
    if kind == Study.Kind.TABLE:
        return {"rows": options.max_rows, "columns": options.max_columns}
    return {"steps": options.max_steps}


def plan_of(study: Study) -> Plan:
    return {"rows": study.items, "columns": study.columns} if study.is_table else {"steps": study.items}


def set_lists(study: Study, plan: Plan) -> None:
    """Replaces the lists that are given, without saving. Raises ValidationError."""
    most = limits(study.kind)
    plan = plan_of(study) | {name: tidied(texts) for name, texts in plan.items()}
    for name, texts in plan.items():
        if texts and name not in most:
            raise ValidationError({name: f"A {study.kind} has no {name}."})
        if texts and len(texts) > most[name]:
            problem = f"A {study.kind} can have {most[name]} {name}. This one has {len(texts):,}."
            raise ValidationError({name: problem})
        if long := next((text for text in texts if len(text) > LONGEST[name]), None):
            problem = (
                f"Each of the {name} can have {LONGEST[name]:,} characters. “{shorten(long, 40)}” has more."
            )
            raise ValidationError({name: problem})
    adopt(study, plan)


def adopt(study: Study, lists: Plan) -> None:
    plan = plan_of(study) | lists
    study.items = plan["rows" if study.is_table else "steps"]
    study.columns = plan.get("columns", [])


def tidied(texts: Iterable[str]) -> list[str]:
    """Without blank or repeated ones. The cells of a spreadsheet's row become one text."""
    unique: dict[str, str] = {}
    for text in texts:
        line = ", ".join(filter(None, map(one_line, text.split("\t"))))
        unique.setdefault(line.casefold(), line)
    return list(filter(None, unique.values()))


def typed_texts(study: Study, item: str) -> list[str]:
    """A site that a model wrote into the plan stays the model's, whatever is edited around it."""
    drafted = {address.host for address in written_in(study.drafted)}
    own = [address.url for address in written_in([item, *study.columns]) if address.host not in drafted]
    return [study.message.text, *own]
