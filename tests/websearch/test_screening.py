import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import private_details, public_numbers
from benchmarks.screening import read_queries
from websearch.screening import KINDS, Screened, is_private_site, screen
from websearch.screening.copied import ConfidentialTexts

# For each kind, the text to remove is between « and ».
PRIVATE = {
    "email": [
        *("«jane.doe+x@example.co.uk»", "«jürgen@bücher.example»", "«jane [at] example [dot] com»"),
        *("«jane at example dot com»", "«ｊａｎｅ＠example.com»", "«jane%40example.com»"),
    ],
    "phone": [
        *("«+44 (0)20 7946 0958»", "«(415) 555-0132 ext. 12»", "«415.555.0132»", "«1-800-555-0199»"),
        *("«0049 30 901820»", "«030/12345678»", "«0171 / 123 45 67»", "«06.12.34.56.78»", "«612 34 56 78»"),
        *("«347 123 4567»", "«(11) 91234-5678»", "«98765 43210»", "«138 0013 8000»", "«090-1234-5678»"),
        *("«8 (912) 345-67-89»", "«+33 6 12 34 56 78» 2024", "«(02) 9876 5432»", "«9123 4567»"),
        *("Tel.: «555-0132»", "call me at «5550132»", "«+٩٧١ ٥٠ ١٢٣ ٤٥٦٧»", "«415‑555‑0132»"),
        *("amazon prime «4155550132»", "«4155550132» prime member"),
        *("«4155550132» x 12", "should I answer «4155550132»", "call log «4155550132»"),
        *("ticket «415-555-0132»", "«+1.415.555.0132»", "«(+34) 612 345 678»", "«020 7946 2019»"),
        *("«01 42 68 53 00»", "«+49 (0) 89 / 1234-567»", "phone «(415) 555-0132»", "«06 2015 2016»"),
    ],
    "card": [
        *("«4111 1111 1111 1111» 12/29", "«3782-822463-10005»", "error «5555555555554444»"),
        *("x2 «4111 1111 1111 1111»", "«2223003122003222»", "card number «4111 1111 1111 1112»"),
    ],
    "bank": [
        *("«DE89 3704 0044 0532 0130 00» bank", "«gb82west12345698765432»", "«NL07 HSKI 1720 1745 47»"),
        *("«FR14 2004 1010 0505 0001 3M02 606»", "sort code «20-00-00»", "routing number «021000021»"),
        *("BLZ «370 400 44»", "«2100 0418 45 0200051332»", "IBAN: «IT60 X054 2811 1010 0000 0123 456»"),
    ],
    "national_id": [
        *("«536-90-4399»", "SSN «536904399»", "«AB 12 34 56 C»", "NI number «QQ 12 34 56 C»", "«12345678Z»"),
        *(
            "«RSSMRA85T10A562S»",
            "«X-2482300-W»",
            "«131052-308T»",
            "«S1234567D»",
            "«ab 12 34 56 c»",
            "«A123456(3)»",
            "«12.531.909-2»",
        ),
        *("«85.07.30-033.28»", "«2 95 10 99 126 111 93»", "«BOXW310820HNERXN09»", "«971013-9019902»"),
        *(
            "passport no. «C01X00T47»",
            "Steuer-ID: «12 345 678 901»",
            "Sozialversicherungsnummer «65 170839 J 003»",
        ),
        *("codice fiscale «RSSMRA85T10A562X»", "my SSN is «000 12 3456»"),
    ],
    "secret": [
        *("«ghp_" + "a1B2" * 9 + "»", "«AKIA" + "IOSFODNN7EXAMPLE»", "«sk-" + "abc123def456" * 3 + "»"),
        *("«wJalrXUtnFEMI/K7MDENG/" + "bPxRfiCYzQ8xAmPl3K»", "token: «" + "0f3a9c1e" * 5 + "»"),
        *("password: «hunter2!»", "postgres://«app:s3cret@»localhost", "«tvly-dev-" + "Zx81Qp" * 5 + "»"),
        "«hf_" + "roaoONcxeuWQxRXdborvdlibncRNmgXGTc»",
        "api key «123e4567-e89b-12d3-a456-426614174000»",
        "«-----BEGIN RSA PRIVATE" + " KEY-----\nMIIEow" + "IBAAKC" * 9 + "\n-----END RSA PRIVATE KEY-----»",
    ],
    "birth_date": [
        *(
            "DOB: «04/12/1985»",
            "born on «March 3rd, 1985»",
            "geb. am «3. März 1985»",
            "née le «1er août 1990»",
        ),
        *("nato a Roma il «12 giugno 1975»", "nacida el «5 de mayo de 1980»", "d.o.b. «12-Mar-85»"),
        *("date of birth of Jane Doe is «1985-04-12»", "«12/04/1985» (DOB)", "Geburtsdatum «12.04.85»"),
        *("geboortedatum «28 maart 1973»", "nascida em «3 de outubro de 1980»", "生年月日 «1973年4月28日»"),
        *("data urodzenia «7 października 1964»", "дата рождения «12.04.1985»"),
    ],
    "reference": [
        *("order «112-3456789-1234567»", "invoice «INV-2024-0042»", "account no. «12 345 678»"),
        *(
            "customer ID: «C-99812»",
            "patient «48213»",
            "policy number is «AB 1234567»",
            "matter «10234.0007»",
        ),
        *(
            "Kundennr. «4711-0815»",
            "Rechnung Nr. «2024/117»",
            "Az. «12 O 345/23»",
            "n° de commande «CMD48213»",
        ),
        *("numero dell'ordine «77120»", "número de póliza «88-1234»", "order number for Jane Doe is «55102»"),
        *(
            "«INV-20240042»",
            "MRN «0048213»",
            "account ending in «4821»",
            "Rechnung mit der Nummer «77120»",
            "customer_id=«48213»",
            "order number «ABCD1EF»",
        ),
        *("fattura n. «45/A»", "order status «4500012345»"),
        *("klantnummer «X1536754»", "número da fatura «77120»", "numer zamówienia «48213»"),
        *("注文番号は «2875/4298»", "订单号 «GW-287821»"),
        *("numéro client «48213»", "invoice number «2024»", "Rechnungsnummer «RE 2024-0815»"),
    ],
}
PUBLIC = [
    *("is 2038074743 a prime number", "is 1000000007 prime", "536904399 divided by 9", "sqrt 152415787"),
    *("536904399 * 4155550132", "1712345678 unix time", "1712345678901 to datetime", "mod 998244353"),
    *("how to say 345678912 in spanish", "speed of light 299792458", "1234567890 keyboard"),
    *("error 0x80070005", "exit status 3221225477", "Run-time error '-2147352567 (80020009)'", "ORA-12154"),
    *("why 2147483647", "Windows 10.0.19045.3803", "chrome 120.0.6099.109", "CVE-2021-44228 log4j 2.14.1"),
    *("ISBN 0-306-40615-2", "ISBN 0306406152", "978-0-306-40615-7", "9780306406157 review", "KB5034441"),
    *("commit f40e3eb0590f85bb42d2471992bf5d524628fdd6", "bug 1727711", "HADOOP-16947", "ticket #4155550132"),
    *("2024-01-15 10:30:45", "01.02.2024 03.04.2024", "gdp 2019 2020 2021 2022", "1990-2000", "20240115"),
    *("ping 192.168.100.200", "pi 3.14159265358", "299792458 m/s", "612 345 678 €", "$4,155,550,132"),
    *("executive order 14028", "order 66", "privacy policy 2024", "invoice 2023/24 template", "account 401k"),
    *("patient 65-year-old", "who was born on 11 March 1957", "born 14 March 1879", "react@18.2.0"),
    *(
        "logo@2x.png",
        "scikit-learn sk-learn-pipeline-documentation",
        "password reset 2024",
        "key: value pairs",
    ),
    *("123e4567-e89b-12d3-a456-426614174000", "doi 10.1038/s41586-020-2649-2", "arXiv 2304.09848"),
    *("AbstractSingletonProxyFactoryBean2Impl", "token TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256", "1920 1080"),
    *("timestamp 1700000123", "meta-llama/Llama-3.1-8B-Instruct", "fibonacci 1 1 2 3 5 8 13 21 34"),
    *("NATO summit 11 July 2023", "ein 123456 Euro Kredit", "ISO 27001:2022", "1 000 000 000 zeros"),
    *(
        "password policy NIST 800-63B",
        "client 10.2.3",
        "Oracle client 19c",
        "http client 404",
        "customer 360",
    ),
    *("token ERC20Burnable_transferFrom", "C++ 2011 2014", "s3 client 0x80004005", "SQLSTATE 08006"),
    *("03 04 2024 strike", "0 306 40615 2", "key org.apache.hadoop.fs.s3a.S3AFileSystem"),
    *(
        "1700000123456",
        "ORA-00942 00942. 00000",
        "GeForce 4070 4080 4090",
        "build 20240115.1",
        "  odd\tspacing ",
    ),
]
MINUTES = (
    "Board minutes. The company plans to close its Lyon plant in March, and move all production to Porto. "
    "董事会决定明年三月关闭里昂工厂并将全部生产转移到波尔图。"
    "คณะกรรมการมีมติให้ปิดโรงงานที่ลียงในเดือนมีนาคมและย้ายการผลิตทั้งหมดไปยังปอร์โต"
)
RUN = "The company plans to close its Lyon plant in March and move"


@pytest.mark.parametrize(("kind", "marked"), [(kind, each) for kind in PRIVATE for each in PRIVATE[kind]])
def test_a_private_detail_goes_and_the_rest_stays(kind, marked):
    before, private, after = marked.replace("»", "«").split("«")

    result = screen(f"refund {before}{private}{after} rules")

    assert result == Screened(" ".join(f"refund {before} {after} rules".split()), (kind,))


@pytest.mark.parametrize("query", PUBLIC)
def test_a_query_that_only_looks_private_is_unchanged(query):
    assert screen(query) == Screened(query, ())


@pytest.mark.parametrize("maker", private_details.MAKERS)
def test_generated_details_are_removed(maker):
    pairs = [pair for pair in private_details.queries(maker, 400) if not private_details.is_bare(*pair)][:200]

    assert sum(private_details.is_gone(private, screen(query).text) for query, private in pairs) >= 196


@pytest.mark.parametrize(
    ("maker", "share"),
    [(private_details.card, 1), (private_details.national_id, 0.85), (private_details.phone, 0.7)],
)
def test_most_generated_details_are_removed_even_as_bare_digits(maker, share):
    pairs = [pair for pair in private_details.queries(maker, 2000) if private_details.is_bare(*pair)]

    gone = sum(private_details.is_gone(private, screen(query).text) for query, private in pairs)
    assert gone >= share * len(pairs) > 0


@pytest.mark.parametrize(
    "query",
    [
        *("SIREN 552100554", "siren n° 552 100 554 bilan", "SIRET 39876543200019", "Peugeot 552100554"),
        *("552 100 554 RCS Paris", "RCS Paris B 552 100 554", "DUNS 060704780", "D-U-N-S: 06-070-4780"),
        *("ASIN 0596007124", "order ASIN 0596007124", "Head First Design Patterns 0596007124"),
        *("Der Prozess 3150096766", "ISBN 4101010013", "VAT number GB 980 7806 84", "BTW NL004495445B01"),
        *("P.IVA 00743110157", "company number 0123 4567", "ABN 51 824 753 556 2024", "KRS 0000028860"),
        *("org.nr 556012-5790", "CNPJ 33.000.167/0001-01", "listing 536904399", "app 6446901002"),
    ],
)
def test_b7_a_public_number_is_searched_for(query):
    assert screen(query) == Screened(query, ())


@pytest.mark.parametrize(
    ("query", "left"),
    [
        ("SIREN 552100554 owner 0612345679", "SIREN 552100554 owner"),
        ("DUNS 060704780 patient 0596007124", "DUNS 060704780 patient"),
        ("DUNS 060704780 leak 111222333", "DUNS 060704780 leak"),
        ("DUNS 060704780 leak 9434765919", "DUNS 060704780 leak"),
        ("DUNS 060704780 VAT 4111 1111 1111 1111", "DUNS 060704780 VAT"),
        ("DUNS 060704780 VAT BE68 5390 0754 7034", "DUNS 060704780 VAT"),
        ("DUNS 060704780 VAT tel 02079460958", "DUNS 060704780 VAT tel"),
        ("DUNS 060704780 ABN 415-555-0132", "DUNS 060704780 ABN"),
        ("DUNS 060704780 RCS chat 4155550132", "DUNS 060704780 RCS chat"),
        ("DUNS 060704780 company number 020 7946 0958", "DUNS 060704780 company number"),
    ],
)
def test_b7_a_public_label_shelters_no_private_number(query, left):
    assert screen(query).text == left


@pytest.mark.parametrize(
    ("maker", "limit"),
    [
        (public_numbers.register_number, 0),
        (public_numbers.title_with_isbn, 45),
        (public_numbers.unlabelled_id, 66),
    ],
)
def test_b7_generated_public_numbers_are_rarely_cut(maker, limit):
    assert sum(screen(query).text != query for query in public_numbers.queries(maker, 300)) <= limit


@pytest.mark.parametrize(
    "query", ["jane@example.com", "my phone number is +44 20 7946 0958.", "DOB: 1/2/1990"]
)
def test_nothing_is_searched_when_only_labels_are_left(query):
    assert screen(query).text == ""


def test_label_in_chinese_needs_no_space_before_a_lettered_number():
    assert screen("退款 订单号INV-2024-1254").text == "退款 订单号"


def test_two_phone_numbers_with_a_slash_are_no_division():
    assert screen("scam 4155550132 / 4155550133").text == "scam /"


def test_each_kind_is_named_once():
    result = screen("a@example.com, b@example.com or 415-555-0132 scam")

    assert [KINDS[kind] for kind in result.removed] == ["an e-mail address", "a phone number"]


@pytest.mark.parametrize(
    ("term", "written"),
    [
        *[("Project Falcon", each) for each in ("PROJECT-FALCON", "project_falcon's", "ProjectFalcon")],
        *[("Falcon", each) for each in ("Fal\u200bcon", "Ｆａｌｃｏｎ", "Fálcon’s", "Falcon™", '"Falcon"')],
        *[("Müller", each) for each in ("Muller", "Mueller", unicodedata.normalize("NFD", "MÜLLER"))],
        *[("Macy's", each) for each in ("Macys", "Macy’s", "Macy")],
        *[("Falcon Nest", "Falcon's Nest"), ("Ørsted", "orsted"), ("AT&T", "at & t"), ("Сокол", "СОКОЛ")],
    ],
)
def test_a_private_term_goes_however_it_is_written(term, written):
    assert screen(f"{written} budget", private_terms=[term]) == Screened("budget", ("private_term",))


@pytest.mark.parametrize(
    ("term", "query", "left"), [("猎鹰", "关于猎鹰预算", "关于 预算"), ("삼성", "삼성의 예산", "의 예산")]
)
def test_a_private_term_needs_no_spaces_in_scripts_without_them(term, query, left):
    assert screen(query, private_terms=[term]).text == left


def test_a_private_term_inside_a_longer_word_stays():
    assert screen("falconry gyrfalcon", private_terms=["Falcon", "", "--"]).removed == ()


@pytest.mark.parametrize(
    "copy",
    [
        *(RUN, RUN.upper(), RUN.replace(" ", "-"), RUN.replace(" ", ",\n "), RUN.replace(" ", "")),
        *(f"{RUN} all production to Porto", "决定明年三月关闭里昂工厂，并将全部生产转移", MINUTES[-70:]),
    ],
)
def test_twelve_copied_words_go(copy):
    result = screen(f"law on {copy} severance", confidential=ConfidentialTexts(["other text", MINUTES]))

    assert result == Screened("law on severance", ("copied_text",))


@pytest.mark.parametrize("lead", range(14))
def test_a_run_is_found_at_any_place_and_eleven_words_stay(lead):
    start = "word " * lead

    assert screen(start + RUN, confidential=ConfidentialTexts([MINUTES])).removed == ("copied_text",)
    assert screen(start + RUN.removesuffix(" move"), confidential=ConfidentialTexts([MINUTES])).removed == ()


def test_a_detail_formed_by_a_cut_goes_too():
    assert screen("Project a@example.com Falcon budget", private_terms=["Project Falcon"]).text == "budget"


def test_a_query_that_keeps_forming_details_is_given_up():
    assert screen("Project " * 50 + "Falcon " * 50 + "budget", private_terms=["Project Falcon"]).text == ""


PIECES = [each.replace("«", "").replace("»", "") for group in PRIVATE.values() for each in group]


@given(st.lists(st.sampled_from([*PIECES, *PUBLIC, RUN, "Falcon", " "]) | st.text(max_size=8), max_size=8))
def test_screening_again_removes_nothing(pieces):
    options = {"private_terms": ["Falcon"], "confidential": ConfidentialTexts([MINUTES])}
    text = screen(" ".join(pieces), **options).text

    assert screen(text, **options) == Screened(text, ())


@pytest.mark.parametrize(
    ("site", "private"),
    [
        *[(name, True) for name in ("project-falcon.example", "www.projectfalcon.example")],
        *[(name, True) for name in ("4111111111111111.example", "4111.1111.1111.1111.example")],
        *[(name, True) for name in ("xn--mller-kva.example", RUN.replace(" ", "-") + ".example")],
        *[(name, False) for name in ("docs.python.org", "163.com", "falconry.example", "xn--.example")],
    ],
)
def test_a_site_is_private_if_its_name_holds_a_private_detail(site, private):
    terms = ["Project Falcon", "Müller"]

    assert is_private_site(site, private_terms=terms, confidential=ConfidentialTexts([MINUTES])) is private


@pytest.mark.shared_data
@pytest.mark.parametrize(("file", "limit"), [("dev.jsonl", 0.005), ("dev_hard.jsonl", 0.03)])
def test_public_queries_are_rarely_changed(shared_data, file, limit):
    queries = read_queries(shared_data / "queries" / file)

    assert sum(screen(query).text != query for query in queries) <= limit * len(queries)
