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

# Citation markers and Markdown's punctuation, which a reader never sees.
_MARKUP = re.compile(r" ?\[\d+\]|\*+|`+|^#+ |^[-|: ]{3,}$", re.M)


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
        answers[message_id].append(Part(_MARKUP.sub("", text).replace("|", " "), f"#r-{id}"))
        for source in sources:
            name = " · ".join(filter(None, (source["title"], source["site"])))
            answers[message_id].append(Part(name, f"#r-{id}", is_source=True))
    messages = Message.objects.filter(id__in=ids).exclude(kind=Message.Kind.STEP)
    for each in messages.select_related("conversation__project"):
        yield RowText(each.id, each.conversation, [Part(each.text, f"#m-{each.id}"), *answers[each.id]])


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
        yield RowText(each.file_id, each.file, [Part(PAGE_LINE.sub("", each.content))])


# A row that is gone, or has nothing to find, is left out.
READERS: dict[str, Callable[[Ids], Iterator[RowText]]] = {
    "title": _titles,
    "exchange": _exchanges,
    "attachment": _attachments,
    "page": _pages,
    "path": _paths,
    "file": _files,
}
