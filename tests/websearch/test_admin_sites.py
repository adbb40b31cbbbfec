import html
import re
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


def shown(page, name):
    """What a browser would send for the text area."""
    text = re.search(rf'<textarea name="{name}"[^>]*>\n(.*?)</textarea>', page.text, re.S)
    return re.sub(r"\r?\n", "\r\n", html.unescape(text[1])) if text else ""


def submit(admin, page, *, confirming=False, **edits):
    """Sends the page's form as it stands, apart from the edits."""
    fields = {name: shown(page, name) for name in ("text", "file_text")}
    if confirming:
        fields |= {
            name: html.unescape(re.search(rf'name="{name}"\s+value="([^"]*)"', page.text)[1])
            for name in ("confirmed", "previewed")
        }
    return post(admin.pages(), page.request["PATH_INFO"], **fields | edits)


def notes(org):
    return {rule.site: rule.note for rule in rules(org)}


def table(sites):
    return "".join(["Domain,Reason\n", *(f"{site},about {site}\n" for site in sites)]).encode()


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


def test_c4_a_second_preview_keeps_the_file_and_the_corrections(org, admin):
    page = preview(admin, file=table([*numbered(297), "a,example", "b example", "cexample"]))
    assert "297 to add" in words(page)

    page = submit(admin, submit(admin, page, text="a.example b.example c.example"))

    assert "300 to add" in words(page) and "301 Not a site name: cexample" in words(page)
    submit(admin, page, confirming=True, note="typed")
    assert notes(org) == {site: f"about {site}" for site in numbered(297)} | dict.fromkeys(
        ["a.example", "b.example", "c.example"], "typed"
    )


def test_c4_what_a_file_had_refused_stays_refused(admin):
    page = submit(admin, preview(admin, file=b"0.0.0.0 a.example\n192.168.1.5 b.example\n"))

    assert "1 to add 0 cleaned 0 already covered 1 refused" in words(page)


def test_c4_a_trimmed_list_keeps_its_notes_and_the_typed_sites(org, admin):
    org.configure(blocked_domains=numbered(497))
    page = preview(admin, "typed.example", file=table(["a.example", "b.example", "c.example"]))
    assert "1 over the limit" in words(page)

    trimmed = shown(page, "file_text").replace("b.example,about b.example\r\n", "")
    submit(admin, submit(admin, page, file_text=trimmed), confirming=True)

    added = {site: note for site, note in notes(org).items() if site not in numbered(497)}
    assert added == {"a.example": "about a.example", "c.example": "about c.example", "typed.example": ""}


def test_c4_a_note_survives_a_ticked_offer_and_a_typed_repeat(org, admin):
    sites = ["a.example/blog", "b.example", "b.example/shop", "c.example", "d.example/blog"]
    page = preview(admin, "c.example d.example", file=table(sites))

    submit(admin, page, confirming=True, offer=["a.example", "b.example"])

    assert list(notes(org).values()) == [f"about {site}" for site in sites if site != "b.example/shop"]


def test_c4_sites_typed_after_the_preview_are_previewed_and_not_dropped(admin):
    page = submit(admin, preview(admin, file=b"a.example\n"), confirming=True, text="b.example")

    assert "You changed the sites" in words(page) and listed(admin) == []
    submit(admin, page, confirming=True)
    assert listed(admin) == ["b.example", "a.example"]


def test_c4_a_list_that_filled_up_since_the_preview_leaves_the_file_in_the_form(org, admin):
    page = preview(admin, file=table(["a.example", "b.example"]))
    org.configure(blocked_domains=numbered(499))

    page = submit(admin, page, confirming=True)

    assert "1 over the limit" in words(page) and "b.example,about b.example" in shown(page, "file_text")


def test_c4_only_a_readable_file_replaces_the_last_one(admin):
    page = preview(admin, file=b"a.example\n")

    page = submit(admin, page, file=SimpleUploadedFile("list.pdf", b"%PDF-1.7"))
    assert "not a list" in words(page) and shown(page, "file_text") == "a.example\r\n"
    page = submit(admin, page, file=SimpleUploadedFile("list.txt", b"b.example\n"))
    assert shown(page, "file_text") == "b.example\r\n"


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
