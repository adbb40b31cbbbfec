from documents import workers
from documents.base import DocumentText
from tests.fakes.model import call


def test_e4_a_page_that_an_agent_reads_takes_its_organizations_turn(org, model, site, monkeypatch):
    owners = []

    async def note_owner(job):
        owners.append(job.owner)
        return DocumentText("Tea", ("Tea is a drink.",))

    monkeypatch.setattr(workers, "read", note_owner)
    url = site.serve("/tea", "Tea is a drink.")
    model.will(call("web_fetch", urls=[url]), "Done.")

    org.admin.ask(f"@researcher read {url}")

    assert owners == [org.row.id]
