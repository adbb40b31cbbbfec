"""The tool that finds passages in a project's files."""

from django.template.defaultfilters import pluralize

from agents.llm.base import Json
from conversations.engine.context import AgentRun
from conversations.engine.gate import Effect, Exposure
from conversations.engine.offers import DocumentOffer
from conversations.engine.tools.base import Arguments, Tool, schema, text
from conversations.engine.tools.files import file_source, in_project, version_link
from conversations.engine.tools.reading import MAX_FIND, report_when_given
from core.text import one_line
from core.threads import compute
from documents.index import DocumentIndex
from documents.passages import cut_into_parts
from documents.selection import Selection
from projects.converted import pages_in
from projects.models import File, FileVersion, Project
from projects.search import matching_files

MAX_FILES, PASSAGES_PER_FILE = 5, 3


class FileOffer(DocumentOffer):
    how_to_read_on = "Its title is its path: use read_file for more."


async def search_files(run: AgentRun, arguments: Arguments) -> Json:
    words, offers = one_line(arguments.text("query")[:MAX_FIND]), []
    with run.draft.step("search_files", "Searching the files") as step:
        for file, version in await in_project(run, _matching, words):
            if file.from_web or file.named_from_web:
                run.message.gate.saw(Exposure.DERIVED)
            run.message.confidential.add(version.content)
            selection = await compute(
                run.message.org_id, len(version.content), _best_passages, version, words
            )
            source = step.add_source(file_source(file.path, version_link(file)))
            source.has_pages |= selection.document.has_pages
            offers.append(FileOffer(source, selection))
        outcome = f"{len(offers)} file{pluralize(offers)}" if offers else "nothing found"
        step.end("succeeded", f"Searched the files: {outcome}")
    report_when_given(step, offers)
    return {"results": offers}


def _matching(project: Project, words: str) -> list[tuple[File, FileVersion]]:
    found = matching_files(project, words, limit=MAX_FILES, every_word=False)
    return [(file, file.latest()) for file in found]


def _best_passages(version: FileVersion, words: str) -> Selection:
    pages = pages_in(version.content)
    has_pages = bool(max(pages) and not pages[0])
    texts = (
        [pages.get(n, "") for n in range(1, max(pages) + 1)] if has_pages else cut_into_parts(version.content)
    )
    document = DocumentIndex(texts, has_pages=has_pages, unread=version.unread)
    # Perhaps only its path matches.
    return Selection(document, document.matches(words)[:PASSAGES_PER_FILE] or document.passages[:1], words)


SEARCH_FILES = Tool(
    "search_files",
    "Find passages in the project's files, which you can cite.",
    schema({"query": text("Words that the passage is likely to hold.")}),
    search_files,
    Effect.READS,
)
