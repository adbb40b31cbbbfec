import lxml.html
import pytest

from projects import index
from projects.excerpts import excerpt
from projects.models import File
from projects.models import Project as ProjectRow
from projects.search import matching_files
from projects.tasks import resume_indexing
from tests.people import eventually
from tests.projects.helpers import Project


@pytest.fixture
def find(org, project):
    def paths(words, *, limit=10, every_word=True):
        with org.scope():
            row = ProjectRow.objects.get(id=project.id)
            return [file.path for file in matching_files(row, words, limit=limit, every_word=every_word)]

    return paths


def listed(project, **query):
    page = lxml.html.fromstring(project.owner.pages().get(f"{project.page}files/", query).text)
    return [link.text_content().strip() for link in page.xpath("//*[@id='entries']//a[@class='main']")]


@pytest.mark.parametrize(
    "text, words",
    [
        ("The harbour fees rose in March.", "march FEE harbour"),
        ("Un été à Paris", "ete"),
        ("Der Jahresurlaub beträgt 30 Tage.", "Urlaub"),
        ("Стоимость доставки выросла.", "доставка стоимость"),
        ("本酒店允许携带猫和狗入住。", "狗 酒店"),
        ("本酒店允许携带猫和狗入住。", "入住酒店"),
        ("سعر الكتاب الجديد", "كتاب"),
        ("ค่าจัดส่งสินค้าฟรี", "จัดส่ง"),
        ("Invoice INV-2031-77 is due.", "inv-2031-77"),
    ],
)
def test_words_are_found_in_any_order_and_any_script(project, find, text, words):
    project.put("a.md", text)
    project.put("b.md", "Something else.")

    assert find(words) == ["a.md"] and "<mark>" in excerpt(text, words)


def test_one_word_can_be_in_the_path_and_another_in_the_content(project, find):
    project.put("contracts/acme.md", "Payment is due in thirty days.")
    project.put("notes.md", "Payment is late.")

    assert find("payment contr") == ["contracts/acme.md"]


def test_a_name_ranks_above_a_mention(project, find):
    project.put("a.md", "See the budget.")
    project.put("budget.md", "Figures.")

    assert find("budget") == ["budget.md", "a.md"]


def test_without_every_word_a_question_finds_the_rarest_words_first(project, find):
    for name in "abc":
        project.put(f"{name}.md", "The price of tea.")
    project.put("d.md", "A samovar.")
    project.put("e.md", "What is the weather?")

    assert find("What is the price of a samovar?", every_word=False) == ["d.md", "a.md", "b.md", "c.md"]
    assert find("price samovar", every_word=False, limit=1) == ["d.md"]
    assert find("price samovar") == []


@pytest.mark.parametrize("words", ["", " ", "%", "\0", ":01", "[p. 1] zebra"])
@pytest.mark.parametrize("every_word", [True, False])
def test_odd_words_find_nothing(project, find, words, every_word):
    project.put("a.md", "[p. 1]\nTea")

    assert find(words, every_word=every_word) == []


def test_only_the_latest_version_is_searched(project, find):
    project.put("a.md", "Oolong")
    project.put("a.md", "Sencha")

    assert (find("oolong"), find("sencha")) == ([], ["a.md"])


def test_deleted_file_leaves_the_index(org, project, admin, find):
    project.put("a.md", "Oolong")
    admin.ok("DELETE", project.file("a.md"))

    with org.scope():
        assert find("oolong") == [] and File.objects.get().terms == ""


def test_restored_file_is_found_again(project, admin, find):
    project.put("a.md", "Oolong")
    admin.ok("DELETE", project.file("a.md"))
    admin.pages().post(f"{project.page}change/a.md", {"restore": 1, "base": 0})

    assert find("oolong") == ["a.md"]


def test_moved_file_is_found_by_its_new_path_only(project, admin, find):
    project.put("draft.md", "Oolong")
    admin.ok("POST", f"{project.api}move/", path="draft.md", to="final.md")

    assert (find("draft"), find("final oolong")) == ([], ["final.md"])


def test_other_projects_and_organizations_are_not_searched(project, admin, new_org, find):
    Project(admin).put("a.md", "Oolong")
    Project(new_org().admin).put("a.md", "Oolong")

    assert find("oolong", every_word=False) == [] and listed(project, q="oolong") == []


def test_search_indexes_what_an_earlier_release_stored(org, project, find):
    project.put("a.md", "Oolong")
    with org.scope():
        File.objects.update(terms="", stems_version=0)

    assert find("oolong") == ["a.md"]


def test_scheduled_task_indexes_what_an_earlier_release_stored(org, project, monkeypatch):
    monkeypatch.setattr("projects.tasks.FILES_PER_TASK", 2)
    for number in range(5):
        project.put(f"{number}.md", "Oolong")
    with org.scope():
        File.objects.update(terms="", stems_version=0)
        resume_indexing()

        eventually(lambda: File.objects.filter(terms__contains="oolong").count() == 5)


def test_slow_indexing_of_an_old_version_does_not_replace_the_new(org, project, find):
    project.put("a.md", "Oolong")
    project.put("a.md", "Sencha")
    with org.scope():
        index.index_version(File.objects.get().id, 1, "Oolong")

    assert find("sencha") == ["a.md"]


def test_page_shows_the_matching_words_from_deep_in_a_file(project, admin):
    project.put("a.md", "Fees are listed. " * 5000 + "The <b>harbour</b> fees rose. " + "More. " * 500)

    page = admin.pages().get(f"{project.page}files/", {"q": "fee harbours"}).text

    assert "&lt;b&gt;<mark>harbour</mark>&lt;/b&gt; <mark>fees</mark> rose" in page


def test_search_in_a_folder_stays_in_it(project):
    project.put("notes/a.md", "Oolong")
    project.put("b.md", "Oolong")

    assert listed(project, q="oolong", **{"in": "notes"}) == ["a.md"]


def test_list_sorts_by_name_or_by_date_with_a_folder_as_new_as_its_newest_file(project):
    for path in ("z/old.md", "a.md", "z/new.md", "B.md"):
        project.put(path, "")

    assert listed(project) == ["z", "a.md", "B.md"]
    assert listed(project, sort="date") == ["B.md", "z", "a.md"]


def test_search_leaves_the_sidebar_alone(project, admin):
    assert "Nothing matches" not in admin.pages().get(f"{project.page}files/", {"q": "oolong"}).text
