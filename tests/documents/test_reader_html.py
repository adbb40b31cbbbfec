import pytest

from documents.base import UnreadableDocument
from documents.reader import read_document

FILLER = "<p>" + "The harbour office is open on most days of the year, and is glad to help. " * 12 + "</p>"
COOKIES = "We and our partners use cookies to make this site better for you. " * 30


@pytest.fixture(params=["", FILLER], ids=["short page", "long page"])
def read(request):
    """Short and long pages take different routes, and must give the same text."""
    return lambda body: read_document(
        f"<html><body><main>{request.param}{body}</main></body></html>".encode()
    )


KEPT = {
    '<p style="text-decoration:line-through">Was <b>£9</b></p>': "[struck out: Was £9]",
    '<p>Now <span class="a line-through"><s>£9</s></span> <i class="hover:line-through">£5</i></p>': (
        "Now [struck out: £9] £5"
    ),
    "<style>.fee .old, .b {text-decoration: line-through} .old.back {text-decoration: none}</style>"
    '<p class="fee">Was <b class="old">£9</b> <b class="old back">£7</b></p><p class="old">Is £5</p>': (
        "Was [struck out: £9] £7\nIs £5"
    ),
    '<table><tr><th>A<th>B<tr><td style="text-decoration:line-through">1<td style="vertical-align:sub">2'
    '<tr class="line-through"><td>3<td>4</table>': "out: 1] | 2 |\n| [struck out: 3] | [struck out: 4] |",
    '<p>Only $29<span class="cents">99</span></p>': "Only $29^99",
    "<table><tr><th>Item<th>2023<tr><th colspan=2>Revenue<tr><td>A<td>1</table>": (
        "| Item | 2023 |\n|---|---|\n| Revenue | Revenue |"
    ),
    "<table><thead><tr><th>Item<th>2024<tr><th colspan=2>Costs<tbody><tr><td>A<td>1</table>": "| 2024 |",
    "<table><thead><tr><th>Plan<th>Fee<tbody><tr><th>Free<th>0<tr><th>Pro<td>9</table>": "| Plan | Fee |",
    "<table><tr><th>Plan<th>Cap<tr><th>Free<td><tr><th>Pro<td>9</table>": "| Cap |\n|---|---|\n| Free | |",
    '<aside class="warning">never exceed 40 mg</aside>': "never exceed 40 mg",
    '<div class="alert message">Closed on Sundays</div>': "Closed on Sundays",
    "<aside><p>Dogs swim free.</p></aside>": "Dogs swim free.",
    '<section id="cookie-consent"><h2>Consent</h2><p>It lasts 13 months.</p></section>': "13 months",
    '<div><h3>North quay</h3><p>Open 9 to 5</p><a href="/x">Map</a></div><p>End.</p>': "Open 9 to 5",
    "<p>10<sup>6</sup> litres of H<sub>2</sub>O</p>": "10^6 litres of H₂O",
    "<p>e<sup>x<sup>2</sup></sup> on the 1<sup>st</sup><sup>[4]</sup></p>": "e^(x^2) on the 1st[4]",
    '<p>10<span style="vertical-align: super">6</span></p>': "10^6",
    "<p>Now <del>£9 </del><ins>£5</ins></p>": "Now [struck out: £9] £5",
    '<p>Now <span style="text-decoration:line-through">£9</span> £5</p>': "Now [struck out: £9] £5",
    '<p>Rated <img alt="4 of 5"> by guests</p>': "Rated [picture: 4 of 5] by guests",
    '<figure><img alt="Fees rose 5%"><figcaption>Since 2030</figcaption></figure>': "[picture: Fees rose 5%]",
    "<table><tr><td>One cell<br>of words</table>": "One cell\nof words",
    "<details><summary>Dogs?</summary><p>Yes.</p></details>": "Dogs?\nYes.",
    "<div>Pro <b>plan</b><div>$49</div></div><form><p>In stock</p></form>": "Pro plan\n$49\nIn stock",
    "<p>Run:</p><pre># once\nmake</pre>": " # once\n make",
    "<p>It closes on <time>9 March 2031</time> for repairs</p>": "It closes on 9 March 2031 for repairs",
    "<p>Press <button>Save</button> or <label>Send</label>.</p>": "Press Save or Send.",
    "<p>So <math><mfrac><mn>1</mn><msup><mi>x</mi><mn>2</mn></msup></mfrac></math>.</p>": "So (1/(x^2)).",
    '<p>So <span><span style="display:none"><math alttext="x^2"><mi>x</mi></math></span>'
    '<span aria-hidden="true">x2</span></span>.</p>': "So $x^2$.",
    '<ol start="7"><li>Moor</li><li value="12"><p>Pay</p></li><li>Go</li></ol>': "7. Moor\n12. Pay\n13. Go",
    '<ol type="i" start="4" reversed><li>Moor</li><li>Pay</li></ol>': "iv. Moor\niii. Pay",
    "<h2>Pets<br>aboard</h2><p>5*3*2 <b>is</b> a_b</p>": "## Pets aboard\n5*3*2 is a_b",
    '<section id="shared-berths"><h2>Shared berths</h2><p>Ask us.</p></section>': "## Shared berths\nAsk us.",
    '<table class="share-prices"><caption>Fees</caption><tr><th rowspan="2">Quay<th colspan="2">2031'
    '<tr><th>May<th>June<tr><td rowspan="2">North<td colspan="2">5<tr><td><td><svg aria-label="Yes"></svg>'
    "</table>": "Fees\n| Quay | 2031 May | 2031 June |\n|---|---|---|\n| North | 5 | 5 |\n"
    "| North | | [picture: Yes] |",
}


@pytest.mark.parametrize("markup", KEPT, ids=list(KEPT.values()))
def test_markup_that_carries_meaning_is_kept(read, markup):
    assert KEPT[markup] in read(markup).text


@pytest.mark.parametrize("box", ['role="dialog"', 'id="cookie-banner"'])
def test_g4_a_cookie_box_is_not_the_page(box):
    page = f"<html><body><div {box}><p>{COOKIES}</p></div><p>Closed today.</p></body></html>"
    assert read_document(page.encode()).text == "Closed today."


@pytest.mark.parametrize(
    "body",
    [
        "Loading...",
        "<h1>Harbour</h1><p>Loading your berths…</p>",
        "You need to enable JavaScript to run this app.",
    ],
)
def test_g6_a_placeholder_is_not_a_page(body):
    with pytest.raises(UnreadableDocument, match="JavaScript"):
        read_document(f"<html><body><div id='app'>{body}</div></body></html>".encode())


def test_a_short_notice_about_loading_is_a_page():
    assert read_document(b"<html><p>Loading bay closed.</p>").text == "Loading bay closed."


@pytest.mark.parametrize(
    "section",
    ['<h2 id="pets">Pets</h2>', '<a name="pets"></a><h2>Pets</h2>', '<h2><span id="pets">Pets</span></h2>'],
)
def test_g7_a_fragment_leads_to_its_section(read, section):
    document = read(f'<h2 id="a">Pets</h2><p>Cafe\u0301&nbsp;dogs.</p>{section}<p>Cats are welcome.</p>')
    assert document.text[document.anchors["pets"] :] == "## Pets\nCats are welcome."


@pytest.mark.parametrize("count", [1, 300])
def test_g34_a_page_that_is_only_a_table_gives_rows(count):
    rows = "".join(f"<tr><td>B{number}<td>{number}" for number in range(count))
    text = read_document(f"<html><main><h1>Fees</h1><table><tr><th>Berth<th>Fee{rows}</table>".encode()).text
    lines = [f"| B{number} | {number} |" for number in range(count)]
    assert [line for line in text.splitlines() if line] == ["# Fees", "| Berth | Fee |", "|---|---|", *lines]


def test_a_table_that_only_arranges_the_page_is_not_rows():
    page = f"<html><table><tr><td><a href='/'>Home</a><td><h1>Hours</h1>{FILLER}</table>"
    assert "|" not in read_document(page.encode()).text


def test_control_characters_do_not_stop_the_reader(read):
    assert read("<p id='a'>Tea&#1;&#x0C;&#xFFFF;<sup>2&#8</sup></p>").text.endswith("^2")


@pytest.mark.parametrize("frame", ["main", "div"])
@pytest.mark.parametrize(
    "card",
    [
        '<div class="card"><h3>{}</h3><div class="price"><span>${}</span>/month</div><ul><li>Mail</li></ul>'
        '<a href="/x">Buy</a></div>',
        '<a href="/x" class="slide"><h3>{}</h3><div>${}/month</div></a>',
        '<article class="widget"><header><h3>{}</h3></header><footer>${}/month</footer></article>',
    ],
)
def test_pricing_cards_are_kept(frame, card):
    cards = card.format("Basic", 9) + card.format("Pro", 29)
    page = f"<html><nav>Home</nav><{frame}>{FILLER}{cards}{FILLER}</{frame}><footer>Imprint</footer>"
    text = read_document(page.encode()).text
    assert "### Basic\n$9/month" in text
    assert "### Pro\n$29/month" in text
    assert "Home" not in text
    assert "Imprint" not in text


@pytest.mark.parametrize(
    "box",
    [
        '<div id="cookie-banner"><p>Unwanted cookies.</p><button>Accept</button></div>',
        '<aside><a href="/a">Unwanted story</a></aside>',
        '<div id="comments"><p>Unwanted, $5</p></div>',
    ],
)
def test_boilerplate_inside_the_content_stays_out(box):
    assert "Unwanted" not in read_document(f"<html><main>{FILLER}{FILLER}{box}</main>".encode()).text


def test_a_heading_outside_the_content_is_kept():
    page = f"<html><title>Fees for 2031</title><h1>Fees for 2031</h1><main>{FILLER}<p>Ask us.</p></main>"
    assert read_document(page.encode()).text.startswith("# Fees for 2031\nThe harbour")
