from typing import Any

from projects.models import Project
from projects.paths import folders_of


def page_context(project: Project, path: str, **more: Any) -> dict[str, Any]:
    """For a page of the Files tab, with the breadcrumbs that lead to `path`."""
    crumbs = [(each, each.rpartition("/")[2]) for each in folders_of(path)]
    return {"project": project, "tab": "files", "crumbs": crumbs, "name": path.rpartition("/")[2], **more}
