from tests.people import cited


def test_researcher_answers_with_a_numbered_source(member, org):
    reply = member.ask("@researcher what is tea?")

    assert (reply["status"], reply["text"]) == ("done", "Tea is a drink [1].")
    assert cited(reply) == ["a.example/tea"]
    assert reply["activity"] == [{"tool": "web_search", "status": "succeeded"}]
    assert org.used == 1
