"""The page that renames or moves a file or a folder."""

from urllib.parse import urlencode
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from core.errors import Conflict
from core.forms import errors_on_form
from core.text import storable
from orgs.auth import MemberRequest, member_page
from projects import access, files, moves
from projects.crumbs import page_context
from projects.models import Project
from projects.paths import folders_of

MAX_SUGGESTED_FOLDERS = 500


class MoveForm(forms.Form):
    name = forms.CharField(widget=forms.TextInput({"autofocus": True, "dir": "auto"}))
    folder = forms.CharField(
        required=False,
        help_text="Choose one or type a new one, such as notes/2031. Leave it empty for the top level.",
        widget=forms.TextInput({"list": "folders", "autocomplete": "off", "dir": "auto"}),
    )
    # Empty for a folder.
    version = forms.IntegerField(required=False, min_value=1, widget=forms.HiddenInput)


@member_page
def move(request: MemberRequest, id: UUID, path: str) -> HttpResponse:
    project, path = access.project(request.member, id), storable(path)
    file, count = project.files.filter(path=path, deleted=False).first(), files.inside(project, path).count()
    if not (file or count):
        if request.method != "POST":
            raise Http404
        messages.error(request, f"{path} has been moved or deleted since.")
        return redirect("files", id)

    parent, _, name = path.rpartition("/")
    initial = {"name": name, "folder": parent, "version": file and file.version}
    form = MoveForm(request.POST or None, initial=initial)
    if form.is_valid():
        fields = form.cleaned_data
        to = f"{fields['folder'].strip('/')}/{fields['name']}".removeprefix("/")
        try:
            with errors_on_form(form):
                moves.move(actor=request.member, project=project, path=path, to=to, base=fields["version"])
                if to != path:
                    messages.success(request, f"{path} is now {to}.")
                return redirect(_page_of(project, to, is_file=bool(file)))
        except Conflict as conflict:
            form.add_error(None, str(conflict.detail))
            form.data = request.POST.dict() | {"version": initial["version"]}
    back, folders = _page_of(project, path, is_file=bool(file)), _other_folders(project, path)
    context = page_context(project, path, form=form, count=count, back=back, folders=folders)
    return render(request, "projects/move.html", context)


def _page_of(project: Project, path: str, *, is_file: bool) -> str:
    if is_file:
        return reverse("file", args=[project.id, path])
    return f"{reverse('files', args=[project.id])}?{urlencode({'in': path})}"


def _other_folders(project: Project, path: str) -> list[str]:
    paths = files.inside(project, "").values_list("path", flat=True)
    folders = {folder for each in paths for folder in folders_of(each)}
    others = (folder for folder in folders if not f"{folder}/".startswith(f"{path}/"))
    return sorted(others, key=str.casefold)[:MAX_SUGGESTED_FOLDERS]
