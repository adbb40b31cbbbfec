from hashlib import sha256
from itertools import count
from pathlib import PurePosixPath

from django.core.exceptions import PermissionDenied, ValidationError
from django.db import IntegrityError, transaction
from django.http import Http404

from conversations import access, live
from conversations.models import Attachment, Channel, Conversation
from conversations.models.attachments import MAX_ATTACHMENTS, MAX_NAME
from core.erasing import erase
from core.text import one_line, storable
from core.threads import compute, in_org
from documents.base import DocumentText, UnreadableDocument
from documents.index import DocumentIndex
from documents.reader import read_in_subprocess
from orgs.models import Member


async def attach(*, actor: Member, conversation: Conversation, name: str, data: bytes) -> Attachment:
    """A file that is attached already is returned as it is."""
    name = _valid_name(name)
    digest = await compute(actor.org_id, len(data) // 100, lambda: sha256(data).hexdigest())
    if known := await in_org(actor.org_id, _known_or_room, conversation, digest):
        return known
    try:
        document = await read_in_subprocess(data, name=name, owner=actor.org_id)
    except UnreadableDocument as error:
        raise ValidationError({"file": str(error)}) from None
    return await in_org(actor.org_id, _store, actor, conversation, name, digest, document)


def remove(*, actor: Member, conversation: Conversation, attachment: Attachment) -> None:
    if attachment.added_by_id != actor.id and not access.may_manage(actor, conversation):
        raise PermissionDenied(
            "Only whoever attached it or started the conversation, or a project admin, can."
        )
    with transaction.atomic():
        _lock(conversation)
        conversation.attachments.filter(id=attachment.id).update(is_whole=False)
        _note_change(conversation)
    erase(conversation.attachments.filter(id=attachment.id))


def _valid_name(name: str) -> str:
    path = PurePosixPath(one_line(storable(name)) or "file")
    suffix = path.suffix[:20]
    return (path.stem or "file")[: MAX_NAME - len(suffix)] + suffix


def _known_or_room(conversation: Conversation, digest: str) -> Attachment | None:
    if conversation.channel not in (Channel.APP, Channel.PLAYGROUND):
        raise ValidationError({"file": "This conversation's history is its client's, so it takes no files."})
    attached = list(conversation.attachments.filter(is_whole=True))
    known = next((each for each in attached if each.sha256 == digest), None)
    if not known and len(attached) >= MAX_ATTACHMENTS:
        raise ValidationError({"file": f"A conversation can have {MAX_ATTACHMENTS} files. Remove one first."})
    return known


def _store(
    actor: Member, conversation: Conversation, name: str, digest: str, document: DocumentText
) -> Attachment:
    attachment = Attachment(
        org_id=actor.org_id, conversation=conversation, added_by=actor, name=name, sha256=digest
    )
    try:
        attachment.save_with(DocumentIndex.of(document))
        return _publish(actor, conversation, attachment)
    except IntegrityError:
        raise Http404(access.NOT_FOUND) from None  # The conversation was deleted meanwhile.
    finally:
        if not attachment.is_whole:
            erase(Attachment.objects.filter(id=attachment.id))


@transaction.atomic
def _publish(actor: Member, conversation: Conversation, attachment: Attachment) -> Attachment:
    """Checks again, as reading took time."""
    _lock(conversation)
    access.require_still_open(actor, conversation.project_id)
    if known := _known_or_room(conversation, attachment.sha256):
        return known
    taken = {each.name.casefold() for each in conversation.attachments.filter(is_whole=True)}
    path = PurePosixPath(attachment.name)
    names = (f"{path.stem} ({number}){path.suffix}" if number > 1 else path.name for number in count(1))
    attachment.name = next(name for name in names if name.casefold() not in taken)
    attachment.is_whole = True
    attachment.save(update_fields=["name", "is_whole"])
    _note_change(conversation)
    return attachment


def _lock(conversation: Conversation) -> None:
    if not Conversation.objects.filter(id=conversation.id).select_for_update().values_list("id"):
        raise Http404(access.NOT_FOUND)


def _note_change(conversation: Conversation) -> None:
    has_any = conversation.attachments.filter(is_whole=True).exists()
    live.changed(conversation, live.ATTACHMENTS, has_attachments=has_any)
