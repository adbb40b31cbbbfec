import pytest
from hypothesis import given
from hypothesis import strategies as st

from websearch.site_files import MAX_BYTES, Entry, read_file, read_text
from websearch.site_tables import UnreadableList
from websearch.sites import clean_site

A_AND_B = {
    "commas": "a.com, https://www.B.org/",
    "spaces": "a.com b.org",
    "lines": "a.com\n\nb.org\n",
    "commas at line ends": "a.com,\nb.org,\n",
    "quoted": '"a.com", "b.org"',
    "bullets": "Sites to block:\n- a.com\n2. b.org",
    "comments": "# c.com, d.com\na.com # not e.com\n! f.com\n## News\nb.org",
    "heading that is an ending": "name\na.com\nb.org",
    "title of endings": "City news\n\nEmail\na.com\nb.org",
    "title with a site": "Exported from acme.com\na.com\nb.org",
    "hosts": "127.0.0.1 localhost\n::1 ip6-localhost ip6-loopback\n0.0.0.0\ta.com\tb.org # ads, c.com",
    "ublacklist": "---\nname: news\nhomepage: https://c.com\n---\n*://*.a.com/*\n*://b.org/*",
    "adblock": "[Adblock Plus 2.0]\n! Title: x\n||a.com^\n||b.org^$document,important",
    "csv": 'Name,City,Web address,Email\nNews,London,a.com,x@c.com\n"Shop, The",Paris,b.org,y@c.com',
    "csv without a header": "news,a.com,1.5\ncity,b.org,2.5",
    "csv under titles": "sep=;\nCity news;;\nMade;today;\n\nname;domain;no\nshop;a.com;1,5\n;;\nx;b.org;2",
    "csv with a number column": "#,Domain,File\n1,a.com,a.pdf\n2,b.org,b.pdf",
    "csv whose Site is a name": "Site,URL\nNews,https://a.com\nThe B,https://b.org",
    "csv with a column headed site": "mirror,site\nc.com,a.com\nd.com,b.org",
    "csv with two in a cell": 'team,domains\nnews,"a.com, b.org"',
    "csv with an empty first column": ",Domain\n,a.com\n,b.org",
    "csv whose sites are headed like notes": "Comment spam,Count\na.com,3\nb.org,4",
    "csv with prices": "domain,fee\na.com,$10\nb.org,$30",
    "csv in a code fence": "```csv\ndomain,why\na.com,x\nb.org,y\n```",
    "pasted cells": "Domain\tWhy\na.com\tspam, like c.com\nb.org\tnews",
}


def sites(entries):
    return [entry.site for entry in entries if entry.site]


@pytest.mark.parametrize("form", A_AND_B)
def test_each_form_gives_its_sites_and_nothing_else(form):
    assert [entry.site for entry in read_text(A_AND_B[form])] == ["a.com", "b.org"]


@pytest.mark.parametrize(
    ("rule", "reason"),
    [
        ("@@||c.com^$document,media", "exception"),
        ("@*://*.c.com/*", "exception"),
        ("c.com,d.com##.ad", "hides a part"),
        ("c.com#@#.ad", "hides a part"),
        ("##.ad", "hides a part"),
        (r"/c\.com|news, d.com/i", "pattern"),
        ("title/ news /", "pattern"),
        ('host $= "c.com"', "pattern"),
        ('*://*.c.com/* @if(title *= "x")', "condition"),
        ("||c.com^$script,media", "options"),
        ("||c.com^$badfilter", "options"),
        ("*$media,domain=c.com", "*"),
        ("192.168.1.5 c.com", "sends it to 192.168.1.5"),
        ("127.0.0.1 dev", "computer"),
        ("News", "write .news"),
        ("Ask about c.com", "sentence"),
    ],
)
def test_what_is_not_a_whole_site_is_refused_with_line_and_reason(rule, reason):
    first, refused, last = read_text(f"a.com\r\n\r\n{rule}\r\nb.org")

    assert (first.site, last.site, refused.site, refused.line) == ("a.com", "b.org", "", 3)
    assert refused.reason.startswith("Not a site name: ") and reason in refused.reason


@pytest.mark.parametrize("rules", ["@@||c.com\n@@||d.com", "c.com,d.com##div > a"])
def test_rules_under_a_title_are_not_taken_for_a_table(rules):
    assert sites(read_text(f"Spam|ads, May\na.com\n{rules}\nb.org")) == ["a.com", "b.org"]


@pytest.mark.parametrize("rule", ["c.com/blog", "*://*.c.com/*/blog/*", "||c.com/blog^", "||c.com^*/ads"])
def test_a_path_rule_only_suggests_the_whole_site(rule):
    assert [(e.typed, e.site, e.suggestion) for e in read_text(rule)] == [(rule, "", "c.com")]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("gov", ["gov"]),
        ("gov, edu\na.com, b.org", ["gov", "edu", "a.com", "b.org"]),
        ("de\n.news\na.com\nxyz", ["de", "news", "a.com", "xyz"]),
        ("news\na.com", ["", "a.com"]),
        ("a.com is bad news", ["a.com", "", "", ""]),
        ("examplecom\na.com", ["", "a.com"]),
        ("a.com, oops\nb.org, c.com", ["a.com", "", "b.org", "c.com"]),
        ("domain,why\noops,x\na.com,y", ["", "a.com"]),
    ],
)
def test_a_bare_word_is_an_ending_only_where_that_is_clear(text, expected):
    assert [entry.site for entry in read_text(text)] == expected


@pytest.mark.parametrize("heading", ["Reason", "COMMENTS", "Reason for blocking", "block_reason", "Grund"])
def test_c4_a_reason_or_comment_column_is_the_note(heading):
    entries = read_text(f"Domain (see note),{heading}\na.com,b.org\nc.com,d.org\n")

    assert [(entry.site, entry.note) for entry in entries] == [("a.com", "b.org"), ("c.com", "d.org")]


def test_c4_two_columns_of_notes_are_joined():
    entries = read_text("Reason,Domain,Comment\nspam,a.com,ask Jo\n,b.org,ads\n")

    assert [entry.note for entry in entries] == ["spam; ask Jo", "ads"]


@pytest.mark.parametrize("word", ["Direct", "Total", "TOTAL", "Total.", "Net", "direct", "google"])
@pytest.mark.parametrize(
    "form",
    [
        "Source,Visits\n{0},9\na.com,5\n.news,2\ngov,1\n{0},17",
        "site\tnote\na.com\t\n.news\t\ngov\t\n{0}\t",
        "a.com;5\n.news;2\ngov;1\n{0};8",
        "Source\na.com\n.news\ngov\n{0}",
    ],
    ids=["csv", "pasted", "no header", "one column"],
)
def test_c5_a_row_that_is_a_word_is_not_an_ending(form, word):
    entries = read_text(form.format(word))

    assert sites(entries) == ["a.com", "news", "gov"]
    assert f"write .{word.lower().rstrip('.')} for every site" in entries[-1].reason


def test_c5_a_total_under_an_export_is_not_an_ending():
    assert sites(read_text("site,note,added_by,added_at\nnews,,,\nTotal,1,,\n")) == ["news"]


def test_an_export_comes_back_with_its_notes():
    export = 'site,note,added_by,added_at\nnews,"Two,\n# lines",x@c.com,2026-01-02\na.com,b.org,,2026-01-03\n'

    assert read_text(export) == [
        Entry(2, "news", "news", note="Two,\n# lines"),
        Entry(4, "a.com", "a.com", note="b.org"),
    ]


@pytest.mark.parametrize(("rows", "expected"), [("", []), ("gov,,,\n", ["gov"]), ("zip,b.org,,\n", ["zip"])])
def test_an_export_needs_no_dotted_site(rows, expected):
    assert [entry.site for entry in read_text(f"site,note,added_by,added_at\n{rows}")] == expected


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_files_are_read_as_windows_saves_them(encoding):
    [entry] = read_file("Domain;Note\r\nmüller.de;Café\r\n".encode(encoding))

    assert (entry.site, entry.note) == ("xn--mller-kva.de", "Café")


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"Old,New\na.com,b.org\n", "Both “Old” and “New” hold sites"),
        (b"x,a.com,b.org\ny,c.com,d.com\n", "“column 2” and “column 3”"),
        (b'site,note\na.com,"open\nb.org,x\n', "Line 2 .* quotation mark"),
        (b'site,note\na.com,"open\nb.org,"x"\nc.com,y\n', "Line 2 .* quotation mark"),
        (b"PK\x03\x04\x14\0\0\0", "Save it as text or CSV"),
        (b"<!DOCTYPE html>\n<p>a.com", "Save it as text or CSV"),
        (b"a" * (MAX_BYTES + 1), "larger than 2 MB"),
    ],
    ids=range(7),
)
def test_an_unreadable_file_says_why(data, words):
    with pytest.raises(UnreadableList, match=words):
        read_file(data)


def test_too_many_entries_are_refused_and_never_cut(monkeypatch):
    monkeypatch.setattr("websearch.site_files.MAX_ENTRIES", 2)

    assert len(read_text("a.com b.com")) == 2
    with pytest.raises(UnreadableList, match="over 2 entries"):
        read_text("a.com b.com c.com")


def test_an_empty_file_has_no_entries():
    assert read_file(b"") == []


@given(st.lists(st.sampled_from([*',;\t\n\r "#@|^$/*!.', "a.com", "site", "news", "---", "0.0.0.0"])))
def test_any_text_gives_clean_sites_or_reasons(parts):
    try:
        entries = read_text("".join(parts))
    except UnreadableList:
        return
    assert all(clean_site(entry.site) == entry.site if entry.site else entry.reason for entry in entries)


@pytest.mark.shared_data
def test_four_published_formats_give_the_same_sites(shared_data):
    lists = [sites(read_file(path.read_bytes())) for path in shared_data.glob("site-lists/copycats.*")]

    assert [len(each) for each in lists] == [535] * 4
    assert all(each == lists[0] for each in lists)


@pytest.mark.shared_data
def test_no_published_path_rule_becomes_a_site(shared_data):
    entries = read_file((shared_data / "site-lists/mixed.ublacklist.txt").read_bytes())

    assert (len(entries), len(sites(entries))) == (343, 160)
    assert all(entry.site or entry.suggestion for entry in entries)


@pytest.mark.shared_data
@pytest.mark.parametrize("separator", ",;\t")
def test_a_published_table_gives_its_column_of_sites(shared_data, separator):
    rows = (shared_data / "site-lists/dotgov.csv").read_text().splitlines()
    saved = "\r\n".join(["City list,,,,,", "", *rows]).replace(",", separator).encode("utf-8-sig")

    assert [entry.site for entry in read_file(saved)] == [row.split(",")[0] for row in rows[1:]]
    assert len(rows) == 401
