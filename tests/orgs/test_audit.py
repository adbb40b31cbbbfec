from tests.admin_pages import logged, post, spreadsheet, words

LOG = "/admin/orgs/auditevent/"


def changes(org, action):
    return [(event.actor, event.via, event.before, event.after) for event in logged(org, action)]


def test_a_change_is_logged_alike_through_the_api_and_the_admin(org, admin):
    org.configure(blocked_domains=["a.example"])
    post(admin.pages(), "/admin/sites/block/", site="b.example")
    assert changes(org, "sites.added") == [
        (admin.email, "api", {}, {"blocked": ["a.example"]}),
        (admin.email, "admin", {}, {"blocked": ["b.example"]}),
    ]


def test_roles_agents_and_the_plan_are_logged_with_before_and_after(org, admin, member):
    post(admin.pages(), f"/admin/orgs/member/{member.member.id}/change/", role="author")
    member.ok("POST", "agents/", handle="news", name="News")
    member.ok("PATCH", "agents/news/", name="Daily")
    org.set_plan("business", allowance=9)
    assert changes(org, "member.role_changed") == [
        (admin.email, "admin", {"role": "member"}, {"role": "author"})
    ]
    assert changes(org, "agent.changed") == [(member.email, "api", {"name": "News"}, {"name": "Daily"})]
    assert changes(org, "plan.changed") == [
        ("the operator", "command", {"allowance": 5000}, {"allowance": 9})
    ]


def test_a_refused_or_empty_change_is_not_logged(org, admin):
    admin.request("PATCH", "web-search/", blocked_domains=["a.example"], allowed_domains=["localhost"])
    org.configure(enabled=True)
    assert not logged(org, "sites.added")
    assert len(logged(org, "search.consent_given")) == 1


def test_the_log_is_read_only(org, admin):
    pages, [event] = admin.pages(), logged(org, "search.consent_given")
    for path in ("add/", f"{event.id}/change/", f"{event.id}/delete/"):
        assert post(pages, LOG + path, post="yes", actor="nobody").status_code == 403
    post(pages, LOG, action="delete_selected", _selected_action=event.id, post="yes")
    assert "search.consent_given" in words(pages.get(f"{LOG}{event.id}/change/"))


def test_the_export_holds_what_the_filters_match(org, admin):
    org.configure(blocked_domains=["a.example"])
    filters = "?action=sites.added&via=api&created_at__gte=2020-01-01+00:00:00%2B00:00"
    [row] = spreadsheet(post(admin.pages(), LOG + filters, export="csv"))
    assert (row["who"], row["after"]) == (admin.email, '{"blocked": ["a.example"]}')


def test_the_export_holds_no_formula(admin, member):
    post(member.pages(), "/account/tokens/", name="=1+1")
    assert spreadsheet(post(admin.pages(), LOG, export="csv"))[0]["what"].startswith("'=1+1")


def test_f5_the_log_is_searched_by_any_value_before_or_after(org, admin):
    org.configure(blocked_domains=["spam.example", "bücher.example"])
    admin.ok("POST", "agents/", handle="news", name="Süße Äpfel")
    admin.ok("PATCH", "agents/news/", name='茶 "Daily"')
    pages = admin.pages()

    def found(query):
        return sorted(event.action for event in pages.get(LOG, {"q": query}).context["cl"].queryset)

    for site in ("spam.example", "https://www.Spam.example/page", "bücher.example", "sites spam"):
        assert found(site) == ["sites.added"], site
    for name in ("Äpfel", "äpfel", '"süße äpfel"'):
        assert found(name) == ["agent.changed", "agent.created"], name
    assert found("茶") == found(r'"\"Daily\""') == ["agent.changed"]
    assert found("ham.example") == found("spam.example news") == found("%") == []
