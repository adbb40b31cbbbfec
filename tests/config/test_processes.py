from tests.fakes.model import search
from tests.people import cited


def test_ask_works_on_an_empty_home_with_nothing_set(installation):
    printed = installation.ok("ask", "What is a task queue?")

    assert "No model is set" in printed and "\n[1] " in printed and "https://" in printed


def test_ask_prints_the_reply_and_its_sources_and_logs_no_query(installation, model, brave):
    installation.use(model=model, brave=brave)
    model.will(search("zanzibar"))

    done = installation.run("ask", "What is tea?", LOG_LEVEL="DEBUG")

    assert done.stdout == "Tea is a drink [1].\n\n[1] Title of a.example/tea\n    https://a.example/tea\n"
    assert "DEBUG" in done.stderr and "zanzibar" not in done.stderr
    assert not [path for path in installation.home.iterdir() if b"zanzibar" in path.read_bytes()]


def test_ask_fails_in_a_sentence(installation, dead_url):
    unreachable = installation.run("ask", "Tea?", LLM_BASE_URL=dead_url)
    nobody = installation.run("ask", "Tea?", "--agent", "")

    assert unreachable.returncode == nobody.returncode == 1
    assert "could not be reached" in unreachable.stderr and "--agent" in nobody.stderr
    assert "Traceback" not in unreachable.stderr + nobody.stderr


def test_doctor_reads_dot_env_and_names_the_cures(installation, dead_url):
    (installation.home / ".env").write_text(f"REDIS_URL={dead_url.replace('http', 'redis')}\n")

    done = installation.run("doctor")

    assert done.returncode == 1
    assert "citewell migrate" in done.stdout and "Check REDIS_URL" in done.stdout


def test_demo_can_be_run_again_and_follows_the_key(installation, model, brave):
    first = installation.start("demo")
    admin = installation.person(first, "demo", first.printed("E-mail"))
    offline = admin.ask("@researcher what is a task queue?")
    assert offline["sources"] and "stay on this machine" in first.printed("Queries")
    assert first.stop() == 0

    installation.use(model=model, brave=brave)
    second = installation.start("demo")
    admin.server = second.url

    assert second.printed("Password") == first.printed("Password")
    assert brave.url in second.printed("Queries")
    assert admin.ok("GET", f"replies/{offline['id']}/") == offline
    assert cited(admin.ask()) == ["a.example/tea"]
