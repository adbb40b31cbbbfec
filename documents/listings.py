"""A block of code as HTML, with its language, a Copy button and, where that is cheap, colours."""

import re
from functools import cache
from html import escape
from itertools import groupby
from time import thread_time
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pygments.lexer import Lexer
    from pygments.token import _TokenType

MAX_COLOURED = 10_000
MAX_COLOURED_LINE = 400
# Pygments' own names. A slow regular expression in a lexer cannot be interrupted, so each of these has
# been measured on hostile text: run benchmarks/listings.py before adding one.
LANGUAGES = (
    *("Bash", "C", "C#", "C++", "CSS", "Dart", "Diff", "Docker", "Go", "GraphQL", "HTML", "INI", "Java"),
    *("JavaScript", "JSON", "JSX", "Kotlin", "Lua", "Makefile", "Matlab", "PHP", "PowerShell", "Python"),
    *("Ruby", "Rust", "S", "SQL", "Swift", "TeX", "TOML", "TSX", "TypeScript", "XML", "YAML"),
)
_MAX_SECONDS = 0.1
_LANGUAGE = re.compile(r"[\w+#.-]{1,20}(?![\w+#.-])", re.A)
# The first that a token's type starts with gives its class.
_CLASSES: dict[tuple[str, ...], str] = {
    ("Comment", "Preproc"): "keyword",
    ("Comment",): "comment",
    ("Keyword",): "keyword",
    ("Operator", "Word"): "keyword",
    ("Literal", "String"): "string",
    ("Literal", "Number"): "number",
    ("Generic", "Inserted"): "string",
    ("Generic", "Deleted"): "deleted",
    **{("Name", kind): "name" for kind in ("Attribute", "Builtin", "Class", "Decorator", "Function", "Tag")},
}


def copy_button(label: str = "Copy") -> str:
    """The stylesheet shows the label. As text, it would be in whatever is selected, read out or pasted."""
    return f'<button type="button" class="copy-code" aria-label="{escape(label)}"></button>'


def language_of(info: str) -> str:
    """The language that follows a fence. It is never guessed."""
    named = _LANGUAGE.match(info.strip())
    return named[0].lower() if named else ""


def listing(code: str, language: str = "", *, colour: bool = True) -> str:
    html = (colour and _coloured(code, language)) or escape(code)
    return (
        f'<div class="code-block" data-language="{escape(language)}">{copy_button()}'
        f'<pre tabindex="0"><code>{html}</code></pre></div>'
    )


def _coloured(code: str, language: str) -> str | None:
    if not language or len(code) > MAX_COLOURED or max(map(len, code.split("\n"))) > MAX_COLOURED_LINE:
        return None
    if not (name := _names_by_alias().get(language)):
        return None
    lexer, tokens = _lexer(name), []
    # Most lexers are quadratic on some input.
    deadline = thread_time() + _MAX_SECONDS
    for kind, text in lexer.get_tokens(code):
        if thread_time() > deadline:
            return None
        tokens.append((_class_of(kind), text))
    if "".join(text for _, text in tokens) != code:  # What is copied must be what was written.
        return None
    runs = ((css, "".join(text for _, text in run)) for css, run in groupby(tokens, lambda token: token[0]))
    return "".join(
        f'<span class="code-{css}">{escape(text)}</span>' if css else escape(text) for css, text in runs
    )


@cache
def _names_by_alias() -> dict[str, str]:
    from pygments.lexers import get_all_lexers

    lexers = get_all_lexers(plugins=False)
    return {alias: name for name, aliases, *_ in lexers if name in LANGUAGES for alias in aliases} | {
        "yml": "YAML"
    }


@cache
def _lexer(name: str) -> "Lexer":
    from pygments.lexers import find_lexer_class

    # `startinline` is for PHP that has no opening tag.
    return find_lexer_class(name)(stripnl=False, startinline=True)


@cache
def _class_of(kind: "_TokenType") -> str:
    return next((css for start, css in _CLASSES.items() if kind[: len(start)] == start), "")
