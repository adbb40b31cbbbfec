import json
from statistics import mean

import pytest

from benchmarks.claims import doubt_for_sentence, outcomes

TOWER = "The tower was designed by Gustave Eiffel and opened on 31 March 1889. It is 330 metres tall."


@pytest.mark.parametrize(
    ("claim", "source"),
    [
        ("The tower opened on March 31, 1889.", TOWER),
        ("The tower opened on 1889-03-31.", TOWER),
        ("The tower opened in March 1889.", TOWER),
        ("The tower opened in the 1880s.", TOWER),
        ("The tower is 1,083 feet tall.", TOWER),
        ("The tower is 330 m tall.", TOWER),
        ("The tower is 0.33 km tall.", TOWER),
        ("The law passed on 4 March 2020.", "The law passed on 03/04/2020."),
        ("The law passed in 2020.", "The law passed on 15.03.2020."),
        ("The law passed on Sept. 5th, 2020.", "News of 2020. The law passed on 5 September."),
        ("The war ended in 1918.", "The war of 1914–18 ended in an armistice."),
        ("The city has 1,200,000 residents.", "The city has 1.2 million residents."),
        ("The city has 1200000 residents.", "The city has 1 200 000 residents."),
        ("The city has 1,200,000 residents.", "The city has 1.200.000 residents."),
        ("The city has 1.2 million residents.", "The city has 1,234,567 residents."),
        ("The town has about 12,000 residents.", "The town has 12,310 residents."),
        ("The deal cost $5bn.", "The deal cost 5 billion dollars."),
        ("The deal cost $5M.", "The deal cost $5,000,000."),
        ("The club has twenty-five members.", "The club has 25 members."),
        ("The club has 312 members.", "The club has three hundred and twelve members."),
        ("Prices rose 5%.", "Prices rose five per cent."),
        ("Water boils at 212 °F.", "Water boils at 100 degrees Celsius."),
        ("The flight takes 2 hours.", "The flight takes 120 minutes."),
        (
            "Granite has three minerals: quartz, mica, feldspar.",
            "Granite's minerals: quartz, mica, feldspar.",
        ),
        ('She said "we will win … by a wide margin".', "“We will win this vote by a wide margin,” she said."),
        ("Debt was $203,643 million, or $203.6 billion.", "(In millions)\nDebt $ 203,643 $ 166,371"),
        ("Debt was $5,308 million.", "($ million)\nDebt 5,308 5,853"),
        ("It costs $5–10 million.", "It costs between $5 million and $10 million."),
        (
            "It has more than 1,000 berths and over 2 million visitors.",
            "It has 1,149 berths and 2.7 million visitors.",
        ),
        ("It is one of the largest ports.", "It is among the largest ports, with 40 of the berths."),
        ("Jan Koum cut CO2 during COVID-19.", "Koum cut carbon dioxide during the pandemic."),
        ("It opened on 1 January 2024.", "IT OPENED ON 1 JANUARY 2024."),
        ("It closes at 17:00.", "It closes at 5 pm."),
        ("Sales rose 25%, from $84 to $105, for a mean of $94.5.", "Sales were $84, and then $105."),
        ("It costs 5 pounds.", "It costs £5."),
        ("The tower opened in 1889, see https://example.com/42.", TOWER),
    ],
)
def test_a_fact_written_another_way_is_found(claim, source):
    assert doubt_for_sentence(claim, [source]) == ""


@pytest.mark.parametrize(
    ("claim", "source", "reason"),
    [
        (
            "The tower is 342 metres tall.",
            TOWER,
            "The figure 342 metres is not in the source, which has 330 metres.",
        ),
        (
            "The tower is 330 feet tall.",
            TOWER,
            "The figure 330 feet is not in the source, which has 330 metres.",
        ),
        (
            "It is 1,419 metres.",
            "It is 1,149 metres.",
            "The figure 1,419 metres is not in the source, which has 1,149 metres.",
        ),
        (
            "It is 1,500 metres.",
            "It is 1,149 metres.",
            "The figure 1,500 metres is not in the source, which has 1,149 metres.",
        ),
        (
            "It costs €16,000.",
            "It costs $16,000.",
            "The figure €16,000 is not in the source, which has $16,000.",
        ),
        (
            "It took 14 months.",
            "It took 14 years.",
            "The figure 14 months is not in the source, which has 14 years.",
        ),
        ("The tower opened in 1890.", TOWER, "The figure 1890 is not in the source."),
        ("The tower opened on 30 March 1889.", TOWER, "The date 30 March 1889 is not in the source."),
        ("The tower opened in May 1889.", TOWER, "The date May 1889 is not in the source."),
        (
            "It cost $5 billion.",
            "It cost $5 million.",
            "The figure $5 billion is not in the source, which has $5 million.",
        ),
        (
            "The club has six members.",
            "The club has 5 members.",
            "The figure six is not in the source, which has 5.",
        ),
        ("It needs Python 3.11.2.", "It needs Python 3.11.4.", "The figure 3.11.2 is not in the source."),
        ("It needs Python 3.12.", "It needs Python 3.11.", "The figure 3.12 is not in the source."),
        (
            "It freezes at 5 °C.",
            "It freezes at -5 °C.",
            "The figure 5 °C is not in the source, which has -5 °C.",
        ),
        ("$40 and $15 make $56.", "One is $40, the other $15.", "The figure $56 is not in the source."),
        ('Eiffel called the tower "my gift to France".', TOWER, "The quotation is not in the source."),
        ("The tower is tall.", " ", "There is no text from the source to compare this with."),
        (
            "这座铁塔高342米。",
            "这座铁塔高330米，位于巴黎。",
            "The figure 342 is not in the source.",
        ),
    ],
)
def test_a_doubt_names_its_cause(claim, source, reason):
    assert doubt_for_sentence(claim, [source]) == reason


@pytest.mark.parametrize(
    "claim",
    [
        "Der Turm wurde am 31. März 1889 eröffnet und ist 330 Meter hoch.",
        "La torre mide 330 metros y no fue inaugurada hasta 1889.",
        "Башня высотой 330 метров открылась в 1889 году.",
        "この塔は1889年に開業し、高さは330メートルです。",
    ],
)
def test_a_claim_in_another_language_is_judged_on_its_numbers_only(claim):
    assert doubt_for_sentence(claim, [TOWER]) == ""
    assert doubt_for_sentence(claim.replace("330", "450"), [TOWER]).startswith("The figure 450")


def test_a_source_in_another_language_may_write_its_numbers_its_own_way():
    source = "Die Stadt hat seit dem 15.03.2020 rund 3,7 Millionen Einwohner."

    assert doubt_for_sentence("The city has had 3.7 million residents since March 15, 2020.", [source]) == ""


@pytest.mark.parametrize(
    ("claim", "source"),
    [
        ("It costs $16,000 million.", "It costs $16,000."),
        ("Der Turm ist 3300 Meter hoch und aus Eisen.", TOWER),
        ("The tower is 450 metres tall.", f"{TOWER} Tickets: 450 a day."),
        ("It costs CAD 20.", "It costs USD 20."),
        ("It runs at 10 Gbps.", "It runs at 10 Mbps."),
        ("It has over 5,000 berths.", "It has 1,149 berths."),
    ],
)
def test_a_figure_that_only_looks_alike_is_doubted(claim, source):
    assert doubt_for_sentence(claim, [source])


@pytest.mark.shared_data
def test_sound_claims_are_seldom_doubted_and_changed_figures_are_caught(shared_data):
    with (shared_data / "citations" / "dev.jsonl").open(encoding="utf-8") as lines:
        doubted = outcomes([json.loads(line) for line in lines], shared_data, set_aside=False)

    assert mean(doubted["supported"]) <= 0.05 and mean(doubted["changed, all"]) >= 0.97
