"""What can be found: for each kind of entry, the text of its row and who may see it."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple
from uuid import UUID

from django.db.models import F

from conversations.models import Attachment, AttachmentPage, Channel, Conversation, Message, Reply, Status
from projects.index import PAGE_LINE
from projects.models import File, FileVersion

Subject = Conversation | Attachment | File
Ids = Collection[UUID]

# Citation markers and Markdown's punctuation, which a reader never sees. Not the 1 of argv[1], or 2*3.
_MARKUP = re.compile(r"(?: |(?<![\w)]))\[\^?\d+\]|(?<!\d)\*+|\*+(?!\d)|`+|^#+ |^[-|: ]{3,}$", re.M)
_LINK = re.compile(r"\[([^\[\]\n]{1,300})\]\(https?://[^\s)]{1,2000}\)")


class Part(NamedTuple):
    text: str
    # Added to the subject's address, it leads to this text.
    place: str = ""
    is_source: bool = False


@dataclass(frozen=True, slots=True)
class RowText:
    row_id: UUID
    # A search shows each subject once.
    subject: Subject
    # Without any, the text is the subject's name.
    parts: list[Part]
    is_replaced: bool = False

    @property
    def home(self) -> Conversation | File:
        return self.subject.conversation if isinstance(self.subject, Attachment) else self.subject

    @property
    def audience(self) -> UUID | None:
        """The project whose members may find it, or the one member who may."""
        home = self.home
        if isinstance(home, File):
            return home.project_id
        is_listed = home.channel == Channel.APP and not home.temporary
        return (home.project_id or home.owner_id) if is_listed else None


def _as_read(markdown: str) -> str:
    """Near enough: rendering every text would make indexing several times slower."""
    return _MARKUP.sub("", _LINK.sub(r"\1", markdown)).replace("|", " ")


def _titles(ids: Ids) -> Iterator[RowText]:
    for each in Conversation.objects.filter(id__in=ids).select_related("project"):
        if each.title:
            yield RowText(each.id, each, [])


def _exchanges(ids: Ids) -> Iterator[RowText]:
    answers = defaultdict(list)
    shown = Reply.objects.filter(message__in=ids).exclude(status__in=(Status.RUNNING, Status.HELD))
    for message_id, id, text, sources in shown.order_by("retried", "created_at").values_list(
        "message_id", "id", "text", "sources"
    ):
        answers[message_id].append(Part(_as_read(text), f"#r-{id}"))
        for source in sources:
            name = " · ".join(filter(None, (source["title"], source["site"])))
            answers[message_id].append(Part(name, f"#r-{id}", is_source=True))
    messages = Message.objects.filter(id__in=ids).exclude(kind=Message.Kind.STEP)
    for each in messages.select_related("conversation__project"):
        yield RowText(
            each.id,
            each.conversation,
            [Part(each.text, f"#m-{each.id}"), *answers[each.id]],
            bool(each.replaced_at),
        )


def _attachments(ids: Ids) -> Iterator[RowText]:
    for each in Attachment.objects.filter(id__in=ids).select_related("conversation"):
        yield RowText(each.id, each, [])


def _pages(ids: Ids) -> Iterator[RowText]:
    for each in AttachmentPage.objects.filter(id__in=ids).select_related("document__conversation"):
        yield RowText(each.id, each.document, [Part(each.text, f"?page={each.number}")])


def _paths(ids: Ids) -> Iterator[RowText]:
    for each in File.objects.filter(id__in=ids, deleted=False).select_related("project"):
        yield RowText(each.id, each, [])


def _files(ids: Ids) -> Iterator[RowText]:
    latest = FileVersion.objects.filter(file__in=ids, number=F("file__version"), deleted=False)
    for each in latest.select_related("file__project").defer("file__terms"):
        text = PAGE_LINE.sub("", each.content)
        yield RowText(
            each.file_id, each.file, [Part(_as_read(text) if each.file.path.endswith(".md") else text)]
        )


# A row that is gone, or has nothing to find, is left out.
READERS: dict[str, Callable[[Ids], Iterator[RowText]]] = {
    "title": _titles,
    "exchange": _exchanges,
    "attachment": _attachments,
    "page": _pages,
    "path": _paths,
    "file": _files,
}
