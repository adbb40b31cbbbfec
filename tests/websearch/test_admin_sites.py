from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection

from tests.admin_pages import post, remove, spreadsheet, words
from websearch.models import SiteRule

BLOCKED, ALLOWED = "/admin/websearch/blockedsite/", "/admin/websearch/allowedsite/"


def preview(admin, text="", *, kind="blocked", file=None, **fields):
    upload = {"file": SimpleUploadedFile("list.txt", file)} if file else {}
    return post(admin.pages(), f"/admin/sites/{kind}/add/", text=text, **upload, **fields)


def confirm(admin, page, **fields):
    return post(admin.pages(), page.request["PATH_INFO"], confirmed=page.context["preview"].as_json, **fields)


def listed(admin, kind="blocked"):
    return admin.ok("GET", "web-search/")[f"{kind}_domains"]


def rules(org):
    with org.scope():
        return list(SiteRule.objects.order_by("site"))


def numbered(count, name="site"):
    return [f"{name}{number}.example" for number in range(count)]


def test_the_preview_sorts_every_entry_and_saves_nothing(org, admin):
    org.configure(blocked_domains=["old.example"])
    page = preview(admin, "a.example, https://www.B.example/ sub.old.example\nc.example/blog\n@@||d.example^")
    for part in (
        "2 to add 1 cleaned 1 already covered 2 refused",
        "2 Not a site name: c.example/blog",
        "3 Not a site name: @@||d.example^ (it is an exception",
        "b.example https://www.B.example/",
        "sub.old.example old.example",
    ):
        assert part in words(page)
    assert listed(admin) == ["old.example"]
    confirm(admin, page)
    assert listed(admin) == ["old.example", "a.example", "b.example"]


def test_the_whole_site_of_a_path_is_added_only_when_ticked(admin):
    page = preview(admin, "a.example/blog b.example/blog")
    assert "Add a.example" in words(page)
    confirm(admin, page, offer="a.example")
    assert listed(admin) == ["a.example"]


def test_there_is_nothing_to_confirm_when_nothing_would_be_added(admin):
    assert "Confirm and add" not in words(preview(admin, "localhost"))


def test_over_the_limit_it_says_by_how_many_and_cuts_nothing(org, admin):
    org.configure(blocked_domains=numbered(499))
    page = preview(admin, "a.example b.example c.example")
    assert "2 over the limit of 500" in words(page)
    assert "Confirm and add" not in words(page)
    assert "2 over the limit of 500" in words(confirm(admin, page))
    assert len(listed(admin)) == 499


def test_each_list_has_its_own_500(org, admin):
    for kind in ("blocked", "allowed"):
        confirm(admin, preview(admin, "\n".join(numbered(500, kind)), kind=kind))
    assert len(rules(org)) == 1000


def test_the_limit_is_exact_under_concurrent_edits(org, admin):
    org.configure(blocked_domains=numbered(497))

    def block(pages, site):
        pages.post("/admin/sites/block/", {"site": site})
        connection.close()

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(block, [admin.pages() for _ in range(8)], numbered(8, "late")))
    assert len(listed(admin)) == 500


@pytest.mark.parametrize(
    ("file", "error"),
    [(b"a.example\n" * 210_000, "larger than 2 MB"), (b"%PDF-1.7", "not a list"), (b"# hi", "no sites")],
    ids=["large", "binary", "empty"],
)
def test_a_file_that_cannot_be_imported_says_why(admin, file, error):
    assert error in words(preview(admin, file=file))


@pytest.mark.parametrize(
    "confirmed", ["{", "7", '{"localhost": ""}', '{"a.example\\u0000": ""}', "[" * 10**5], ids=range(5)
)
def test_a_damaged_preview_adds_nothing(admin, confirmed):
    page = words(post(admin.pages(), "/admin/sites/blocked/add/", confirmed=confirmed))
    assert "Not a site name" in page or "preview was damaged" in page
    assert listed(admin) == []


def test_notes_are_kept_changed_and_searched(org, admin):
    confirm(admin, preview(admin, "a.example b.example"), note="spam")
    post(admin.pages(), f"{BLOCKED}{rules(org)[1].id}/change/", note="rival", site="c.example")
    found = admin.pages().get(BLOCKED, {"q": "rival"}).context["cl"].result_list
    assert [rule.site for rule in found] == ["b.example"]
    assert [rule.note for rule in rules(org)] == ["spam", "rival"]


def test_an_export_imports_again_with_its_notes(org, admin, new_org):
    confirm(admin, preview(admin, "a.example .gov"), note="café, spam")
    export, other = admin.pages().get(f"{BLOCKED}export/"), new_org()
    assert {row["site"] for row in spreadsheet(export)} == {"a.example", "gov"}
    confirm(other.admin, preview(other.admin, file=export.content))
    assert [(rule.site, rule.note) for rule in rules(other)] == [
        ("a.example", "café, spam"),
        ("gov", "café, spam"),
    ]


def test_bulk_delete_leaves_the_other_list_alone(org, admin):
    org.configure(blocked_domains=numbered(500), allowed_domains=numbered(1))
    remove(admin.pages(), BLOCKED, rules(org))
    assert (listed(admin), listed(admin, "allowed")) == ([], numbered(1))


def test_removing_the_last_allowed_site_warns_first(org, admin):
    org.configure(allowed_domains=["a.example", "b.example"])
    pages, both, warning = admin.pages(), rules(org), "opens the whole web"
    assert warning in words(remove(pages, ALLOWED, both, confirm=False))
    assert warning not in words(pages.get(f"{ALLOWED}{both[0].id}/delete/"))
    post(pages, f"{ALLOWED}{both[0].id}/delete/", post="yes")
    assert warning in words(pages.get(f"{ALLOWED}{both[1].id}/delete/"))


def test_the_first_allowed_site_warns_that_it_shuts_out_the_rest(admin):
    assert "agents see no other site" in words(preview(admin, "a.example", kind="allowed"))


def test_an_allowed_site_that_a_block_covers_is_pointed_out(org, admin):
    org.configure(allowed_domains=["docs.a.example"])
    page, warning = preview(admin, "a.example"), "docs.a.example (blocked by a.example)"
    assert warning in words(page)
    confirm(admin, page)
    assert warning in words(admin.pages().get(ALLOWED))


@pytest.mark.parametrize(
    ("address", "verdict"),
    [
        ("https://docs.a.example/x", "be shown. The allowed site a.example covers docs.a.example"),
        ("a.example:8443/?from=https://b.example", "would be shown. The allowed site a.example"),
        ("ADS.a.example", "not be shown. The blocked site ads.a.example covers ads.a.example. A block wins"),
        ("https://a.example@b.example", "not be shown. You have allowed sites, and none of them covers b.ex"),
        ("own.example", "not be shown. own.example is under own.example, one of this installation's own"),
        ("mailto:jo@a.example", "not be shown. It is not a valid http or https address"),
    ],
)
def test_testing_an_address_names_the_rule_that_decides(org, admin, settings, address, verdict):
    settings.OWN_DOMAINS = ["own.example"]
    org.configure(allowed_domains=["a.example"], blocked_domains=["ads.a.example"])
    assert verdict in words(admin.pages().get("/admin/sites/test/", {"address": address}))


@pytest.mark.shared_data
@pytest.mark.parametrize("form", ["plain", "hosts", "adblock", "ublacklist"])
def test_a_published_list_saved_on_windows_is_35_over_the_limit(admin, shared_data, form):
    text = (shared_data / f"site-lists/copycats.{form}.txt").read_text()
    page = words(preview(admin, file=text.replace("\n", "\r\n").encode("utf-8-sig")))
    assert "535 blocked sites, 35 over the limit of 500" in page


@pytest.mark.shared_data
def test_a_published_table_is_imported_whole(admin, shared_data):
    confirm(admin, preview(admin, kind="allowed", file=(shared_data / "site-lists/dotgov.csv").read_bytes()))
    assert len(listed(admin, "allowed")) == 400
