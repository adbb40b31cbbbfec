"""The offline index's pages: installed READMEs and docstrings, each under its project's URL."""

import importlib
import importlib.metadata
import inspect
import re
import sysconfig
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from email.message import Message
from email.parser import HeaderParser
from itertools import pairwise
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.token import Token

from core.addresses import parse_address
from core.text import one_line
from documents.sentences import split_sentences

PASSAGE_LENGTH = 420
MAX_SENTENCE = 600

# Listed, not discovered: many modules have no page at docs.python.org/3, or lost it in a later release.
_SOURCE_MODULES = """
    abc argparse ast base64 bisect bz2 calendar cmd codecs collections colorsys compileall configparser
    contextlib copy dataclasses datetime dbm decimal difflib dis doctest email.message email.parser
    email.utils enum filecmp fileinput fnmatch fractions ftplib functools getopt getpass gettext glob
    graphlib gzip hashlib heapq hmac html html.parser http.client http.cookies http.server imaplib
    importlib inspect io ipaddress json linecache locale logging logging.config logging.handlers lzma
    mimetypes numbers os pathlib pdb pickle pkgutil platform plistlib poplib pprint pydoc queue random re
    runpy sched secrets selectors shelve shlex shutil site smtplib socket socketserver sqlite3 ssl
    statistics string struct subprocess sysconfig tarfile tempfile textwrap threading timeit tokenize
    traceback tracemalloc types typing unittest unittest.mock urllib.parse urllib.request
    urllib.robotparser uuid venv warnings wave weakref webbrowser xml.etree.ElementTree zipapp zipfile
"""
# These keep their docstrings in C or in private modules, and importing them does nothing else.
_IMPORTED_MODULES = "array asyncio concurrent.futures csv gc itertools math time tomllib unicodedata zlib"

# A registry's listing of a package, which is not the package's own page.
_REGISTRY_PAGE = re.compile(r"https?://[^/]+/(?:project|pypi)/")
_PROJECT_URL_LABELS = (
    "documentation",
    "docs",
    "docsrtd",
    "homepage",
    "home",
    "source",
    "sourcecode",
    "repository",
    "github",
)

_CHANGELOG_HEADING = re.compile(
    r"^(?:#+ *)?(?:change ?log|changes|(?:release |version )?history|release (?:notes|information))\s*$",
    re.I | re.M,
)
_BOILERPLATE_HEADING = re.compile(
    r"licen[cs]|install|sponsor|donat|contribut|backers|enterprise|acknowledg|credits|thanks|authors|"
    r"maintainer|funding|conduct|getting help|mailing list|bug track|communit|testimonial|requirements|"
    r"download|feedback|contact|^support$|^develop|^testing|^tests|^building|^releas|^v?\d+\.\d",
    re.I,
)
_BOILERPLATE = re.compile(
    r"licen[cs]e|copyright|\(c\)|warrant|\binstall|\bpypi\b|tidelift|sponsor|donat|pull request|"
    r"written by|contribut|issue tracker|^(?:please|thanks|see|read|check out|learn more|for more)\b|"
    r"\b(?:below|above|here|the following|as follows)\b",
    re.I,
)
_NOT_PROSE = re.compile(r"://|www\.|\w@\w|[`|{}<>=\\*\[\]#]|--|::|~~|\.\. |:\w+:|[─-╿]")

_UNDERLINE = r"""(?:[=\-~^"'*#+`_]){3,}[ \t]*"""
_RST_HEADING = re.compile(rf"^(?:{_UNDERLINE}\n[ \t]*)?(\w.*|[`*].*\w.*)\n({_UNDERLINE})$", re.M)
_RST_BULLET = re.compile(r"^(?:[-*+]|\d+\.) +", re.M)
_RST_INLINE = (
    (re.compile(r"`([^`<]+?)\s*<[^>]+>`_{0,2}"), r"\1"),
    (re.compile(r"(?::[\w:]+:)?``?~?([^`]+)``?(?:__?(?!\w))?"), r"\1"),
    (re.compile(r"(?<![\w*])\*\*?(\w[^*]*)\*\*?"), r"\1"),
    (re.compile(r"(?<![\w-])([A-Za-z][A-Za-z0-9-]*)__?(?!\w)"), r"\1"),
)

# Regexes instead of `ast`: parsing these files takes more time and memory than the whole index.
_DOCSTRING = r'r?"""(?P<doc>(?s:.*?))"""'
_MODULE_DOCSTRING = re.compile(rf"(?:[ \t]*(?:#.*)?\n)*+{_DOCSTRING}")
_DEFINITION = re.compile(
    r"^(?P<indent> {4})?(?P<kind>class|def|async def) (?P<name>\w+)"
    rf"(?:(?:[^:\n]|:(?!\n)|(?<=[,(])\n)*+:\n\s+{_DOCSTRING})?",
    re.M,
)


@dataclass(frozen=True, slots=True)
class DocPassage:
    heading: str
    text: str
    # The page's opening, which says what the package or module is.
    opens_page: bool = False


@dataclass(frozen=True, slots=True)
class DocPage:
    url: str
    title: str
    name: str
    passages: tuple[DocPassage, ...]


@dataclass(frozen=True, slots=True)
class _Block:
    text: str
    heading_level: int = 0


def pages() -> Iterator[DocPage]:
    """One page for each address."""
    seen = set()
    for page in _all_pages():
        if page.passages and page.url not in seen:
            seen.add(page.url)
            yield page


def _all_pages() -> Iterator[DocPage]:
    # A half-removed package leaves a folder with no metadata in it.
    installed = filter(None, (each.read_text("METADATA") for each in importlib.metadata.distributions()))
    # By name, so that psycopg and not psycopg-binary gets the address that they share.
    yield from sorted(filter(None, map(package_page, installed)), key=lambda page: page.name)
    for name in _SOURCE_MODULES.split():
        yield _module_page(name, _source_docstrings(name))
    for name in _IMPORTED_MODULES.split():
        yield _module_page(name, _imported_docstrings(name))


def package_page(metadata_file: str) -> DocPage | None:
    """None for a package that has no address of its own."""
    metadata = HeaderParser().parsestr(metadata_file)
    name, url = metadata.get("Name"), _project_url(metadata)
    if not name or not url:
        return None
    summary = one_line(metadata.get("Summary", "")).rstrip(".")
    text = _CHANGELOG_HEADING.split(str(metadata.get_payload()), maxsplit=1)[0]
    is_markdown = "markdown" in metadata.get("Description-Content-Type", "")
    passages = [
        DocPassage(heading, passage)
        for heading, paragraphs in _sections(_markdown_blocks(text) if is_markdown else _rst_blocks(text))
        for passage in _passages(paragraphs)
    ]
    return DocPage(
        url, f"{name}: {summary}" if summary else name, name, _with_opening(passages, name, summary)
    )


def _with_opening(passages: list[DocPassage], name: str, summary: str) -> tuple[DocPassage, ...]:
    """Marks the passage that defines the package. If there is none, its one-line summary is added."""
    defines = re.compile(rf"(?:^|[.!] )(?:The )?{re.escape(name)}(?: [a-z]+)? (?:is an?|provides) ", re.I)
    if opening := next((passage for passage in passages[:3] if defines.search(passage.text)), None):
        return (replace(opening, opens_page=True), *(each for each in passages if each is not opening))
    summaries = _passages([f"{name}: {summary}."])
    return (*(DocPassage("", text, opens_page=True) for text in summaries), *passages)


def _project_url(metadata: Message) -> str | None:
    pairs = (entry.partition(",") for entry in metadata.get_all("Project-URL") or [])
    urls = {"homepage": metadata.get("Home-page", "")}
    urls |= {re.sub(r"\W", "", label.lower()): url.strip() for label, _, url in pairs}
    for label in _PROJECT_URL_LABELS:
        address = parse_address(urls.get(label, ""))
        if address and not _REGISTRY_PAGE.match(address.url):
            return address.url.partition("#")[0]
    return None


def _markdown_blocks(text: str) -> Iterator[_Block]:
    tokens = MarkdownIt().enable("table").parse(text)
    for opening, inline in pairwise(tokens):
        if opening.type == "heading_open":
            yield _Block(_inline_text(inline), heading_level=int(opening.tag[1]))
        elif opening.type == "paragraph_open":
            yield _Block(_inline_text(inline))


def _inline_text(inline: Token) -> str:
    return "".join(
        " " if child.type.endswith("break") else child.content
        for child in inline.children or []
        if child.type not in ("image", "html_inline")
    )


def _rst_blocks(text: str) -> Iterator[_Block]:
    """reStructuredText has no fixed heading levels: each new underline is one level deeper."""
    levels: dict[str, int] = {}
    body, *rest = _RST_HEADING.split(text)
    yield from map(_Block, _rst_paragraphs(body))
    for heading, underline, body in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        yield _Block(_rst_inline(heading), heading_level=levels.setdefault(underline[0], len(levels) + 1))
        yield from map(_Block, _rst_paragraphs(body))


def _rst_paragraphs(text: str) -> Iterator[str]:
    for block in re.split(r"\n\s*\n", text):
        block = block.strip("\n")
        if block.startswith((" ", "\t", "..", ":", ">>>", "$")):
            continue
        lead, *items = _RST_BULLET.split(block)
        # What is indented under a paragraph is code, or a list of arguments.
        yield from map(_rst_inline, [re.split(r"\n[ \t]|\n>>>", lead)[0], *items])


def _rst_inline(text: str) -> str:
    for pattern, replacement in _RST_INLINE:
        text = pattern.sub(replacement, text)
    return text


def _sections(blocks: Iterable[_Block]) -> list[tuple[str, list[str]]]:
    """Each heading with its paragraphs, without the boilerplate sections and those under them."""
    sections: list[tuple[str, list[str]]] = [("", [])]
    skipped_level = 0
    for block in blocks:
        if block.heading_level and not 0 < skipped_level < block.heading_level:
            skipped_level = block.heading_level if _BOILERPLATE_HEADING.search(block.text) else 0
            sections.append((one_line(block.text), []))
        elif not skipped_level:
            sections[-1][1].append(block.text)
    return sections


def _passages(paragraphs: Iterable[str]) -> Iterator[str]:
    """Groups consecutive sentences. A skipped sentence ends the passage, so a quotation hides no gap."""
    passage = ""
    for paragraph in filter(None, map(one_line, paragraphs)):
        for sentence in (paragraph[start:end] for start, end in split_sentences(paragraph)):
            is_prose = _is_prose(sentence)
            if passage and (not is_prose or len(passage) + len(sentence) > PASSAGE_LENGTH):
                yield passage
                passage = ""
            if is_prose:
                passage = f"{passage} {sentence}".lstrip()
    if passage:
        yield passage


def _is_prose(sentence: str) -> bool:
    return (
        sentence.count(" ") >= 2
        and len(sentence) <= MAX_SENTENCE
        and sentence[0].isalpha()
        and sentence.endswith((".", "!", ".)", '."'))
        and not _NOT_PROSE.search(sentence)
        and not _BOILERPLATE.search(sentence)
    )


def _module_page(module: str, docstrings: Iterable[tuple[str, str]]) -> DocPage:
    passages = []
    for member, docstring in docstrings:
        texts = list(_passages(_rst_paragraphs(inspect.cleandoc(docstring))))
        if member:
            # A docstring seldom names its subject, and a quotation has to stand alone.
            passages += [DocPassage(member, f"{module}.{member}: {text}") for text in texts[:1]]
        else:
            passages += [DocPassage("", text, opens_page=text is texts[0]) for text in texts]
    url = f"https://docs.python.org/3/library/{module.lower()}.html"
    return DocPage(url, f"{module} (Python standard library)", module, tuple(passages))


def _source_docstrings(module: str) -> Iterator[tuple[str, str]]:
    """The module's own docstring under "", then those of its public classes, methods and functions."""
    source = _source(module)
    if match := _MODULE_DOCSTRING.match(source):
        yield "", match["doc"]
    owner = ""
    for match in _DEFINITION.finditer(source):
        name = match["name"]
        if not match["indent"]:
            is_public = _is_exported(name, source)
            owner = name if is_public and match["kind"] == "class" else ""
            if is_public and match["doc"]:
                yield name, match["doc"]
        elif owner and match["doc"] and not name.startswith("_"):
            yield f"{owner}.{name}", match["doc"]


def _is_exported(name: str, source: str) -> bool:
    return not name.startswith("_") and (
        "__all__" not in source or f'"{name}"' in source or f"'{name}'" in source
    )


def _source(module: str) -> str:
    path = Path(sysconfig.get_path("stdlib"), *module.split("."))
    for file in (path.with_suffix(".py"), path / "__init__.py"):
        if file.is_file():
            return file.read_text(encoding="utf-8")
    return ""


def _imported_docstrings(name: str) -> Iterator[tuple[str, str]]:
    module = importlib.import_module(name)
    yield "", module.__doc__ or ""
    for member in getattr(module, "__all__", dir(module)):
        value = vars(module).get(member)
        if callable(value) and not member.startswith("_"):
            yield member, value.__doc__ or ""
