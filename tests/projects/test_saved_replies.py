import pytest

from projects import files
from projects.models import Project
from projects.paths import suggested_name, valid_path

ORIGIN = "/c/1/#reply-2"


@pytest.mark.parametrize(
    "text, name",
    [
        ("@researcher What is tea?", "what-is-tea.md"),
        ("What's new in Python 3.13?", "whats-new-in-python-3.13.md"),
        ("Wie groß ist Köln?", "wie-groß-ist-köln.md"),
        ("Сколько стоит чай?", "сколько-стоит-чай.md"),
        ("चाय की कीमत क्या है?", "चाय-की-कीमत-क्या-है.md"),
        ("茶的价格是多少？", "茶的价格是多少.md"),
        ("茶" * 100, "茶" * 60 + ".md"),
        ("international " * 9, "international-" * 3 + "international.md"),
        ("../a/b\\c\u202e", "a-b-c.md"),
        ("🍵?", "reply.md"),
        ("", "reply.md"),
    ],
)
def test_suggested_name_is_whole_words_in_any_script(text, name):
    assert valid_path(suggested_name(text)) == name


@pytest.fixture
def saved(org, project):
    with org.scope():
        row = Project.objects.get(id=project.id)
        files.apply(row, files.Change("a.md", "Tea", 0), author="dana", origin=ORIGIN)


@pytest.mark.parametrize("page", ["file", "history"])
def test_file_links_back_to_its_reply_even_after_an_edit(project, admin, saved, page):
    project.put("a.md", "Edited")

    assert f'href="{ORIGIN}">Saved from a reply' in admin.pages().get(f"{project.page}{page}/a.md").text


def test_new_file_at_a_deleted_ones_path_has_no_link_back(project, admin, saved):
    admin.ok("DELETE", project.file("a.md"))
    project.put("a.md", "Another")

    assert ORIGIN not in admin.pages().get(f"{project.page}file/a.md").text
