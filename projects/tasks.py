from celery import shared_task
from django_scopes import scope

from core import background
from projects import index
from projects.models import File

# After this many the task requeues itself, so that a large project does not delay other tasks.
FILES_PER_TASK = 100


@shared_task
def resume_indexing() -> None:
    """After an upgrade, this spares the first search in each project the wait for its files to be indexed."""
    with scope(org=None):
        for org_id in set(index.outdated(File.objects.all()).values_list("org_id", flat=True)):
            background.after_commit(index_files, str(org_id))


@shared_task
def index_files(org_id: str) -> None:
    with scope(org=org_id):
        index.catch_up(File.objects.all(), limit=FILES_PER_TASK)
        if index.outdated(File.objects.all()).exists():
            background.after_commit(index_files, org_id)
