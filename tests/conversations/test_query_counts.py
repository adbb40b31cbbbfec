import pytest


def test_searched_reply(member, queries):
    member.ask()  # The month's first search also makes its row.
    conversation = member.conversation()
    queries.clear()

    member.ask(conversation=conversation)

    assert len(queries) == 22, "\n".join(queries)


@pytest.mark.parametrize("size", [1, 6])
def test_longer_lists_cost_no_extra_queries(admin, queries, size):
    conversation, pages = admin.conversation(), admin.pages()
    for number in range(size):
        admin.ok("POST", "agents/", handle=f"agent{number}", name="Agent")
        admin.send("Another conversation", agent=None)
        admin.ask(conversation=conversation)
    expected = {
        "/": 11,
        f"/c/{conversation}/": 19,
        "/c/": 5,
        "/api/v1/conversations/": 2,
        f"/api/v1/conversations/{conversation}/messages/": 5,
        "/api/v1/agents/": 4,
    }

    def cost(path):
        queries.clear()
        assert pages.get(path, headers=admin.headers).status_code == 200
        return len(queries)

    assert {path: cost(path) for path in expected} == expected
