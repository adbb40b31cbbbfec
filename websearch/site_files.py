"""Parses site lists: plain text, a hosts file, uBlacklist or adblock rules, or a CSV."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

from core.text import storable
from websearch.site_tables import COMMON_TLDS, Cell, UnreadableList, is_clearly_site, read_table
from websearch.sites import NotASite, clean_site, split_sites

MAX_BYTES = 2 * 1024 * 1024
MAX_ENTRIES = 200_000

_NOT_A_LIST = re.compile(r"\0|\A\s*(?:%PDF|\{|\[\s*\{|<(?:!doctype|html|\?xml))", re.I)
_FRONT_MATTER = re.compile(r"\A\s*---.*\n(?:(?:[\w\"-]+:(?!//)|[ \t#]|- ).*\n|\n)*+---.*")
_COMMENT = re.compile(r"#(?![@?$%]*#[^\s#])|!|//|```|;\s|\[[^\]\".]*\]$|\[adblock|sep=.?$|[-=_*\s]*$", re.I)
_BULLET = re.compile(r"^(?:[-*•]|\d+[.)])\s+")
_QUOTES = "\"'“”‘’"
_HOSTS_LINE = re.compile(r"(\d+(?:\.\d+){3}|[\da-f]*:[\da-f]*:[\w:%]*)\s+([^#]+)", re.I)
_SINKHOLE_IP = re.compile(r"0\.0\.0\.0|127\..*|[0:]+1?")
_LOCAL_HOSTNAME = re.compile(r"local|localhost(?:\.localdomain)?|broadcasthost|ip6-\w+|0\.0\.0\.0")
_HAS_OPTIONS = re.compile(r"[^\s$]*\$(?:[a-z~]|[13]p)")
_WHOLE_SITE_OPTIONS = {"", "all", "doc", "document", "important"}
_HEADING = re.compile(r"(?:(?:web)?site|domain|host|hostname|name|url|link|email|\w*list)s?|id|address")
_ADBLOCK_SYNTAX = re.compile(r"^(?:@@|\|\|[\w.*-]+\^|(?:[\w*~-]++\.[\w.*-]++,)++[\w.*~-]++#@?#)", re.M)
_UNSUPPORTED_RULES = {
    "it is an exception to other rules": re.compile(r"@"),
    "it hides a part of a page": re.compile(r"[^\s#]*#[@?$%]*#"),
    "it is a pattern or a condition": re.compile(r"[/(]|(?:title|url)/|\$?\w+\s*[$^*]?=|\S+\s+@if"),
}


@dataclass(frozen=True, slots=True)
class Entry:
    """One item of a list. If `site` is empty the item is invalid, and `reason` says why."""

    line: int
    typed: str
    site: str = ""
    reason: str = ""
    suggestion: str = ""
    note: str = ""


def read_file(data: bytes) -> list[Entry]:
    """Raises UnreadableList."""
    return read_text(decode(data))


def decode(data: bytes) -> str:
    """A file's text. Raises UnreadableList."""
    from charset_normalizer import from_bytes

    _check_size(len(data))
    text = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    decoded = "\0" if text is None else str(text)
    _check_is_list(decoded)
    return decoded


def read_text(text: str) -> list[Entry]:
    """Every entry in order, repeats included. Raises UnreadableList."""
    # Measured after this, because a browser sends every line end of a text field as two characters.
    text = re.sub(r"\r\n?", "\n", text.replace("\ufeff", ""))
    _check_size(len(text))
    _check_is_list(text)
    return _read(text)


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise UnreadableList("The list is larger than 2 MB. Split it, or keep only the sites that you need.")


def _check_is_list(text: str) -> None:
    if _NOT_A_LIST.search(text):
        raise UnreadableList(
            "This holds binary data or markup, not a list. Save it as text or CSV, in UTF-8."
        )


def _read(text: str) -> list[Entry]:
    lines = _FRONT_MATTER.sub(lambda found: "\n" * found[0].count("\n"), storable(text)).split("\n")
    stripped = map(_strip_formatting, lines)
    content = [(number, line) for number, line in enumerate(stripped, 1) if not _COMMENT.match(line)]
    # Adblock and hosts rules contain commas and tabs that are not column delimiters.
    mostly_rules = 2 * sum(_is_rule(line) for _, line in content) > len(content)
    if not (mostly_rules or _ADBLOCK_SYNTAX.search(text)) and (cells := read_table(lines)) is not None:
        return _within_limit(map(_read_cell, cells))
    return _within_limit(_read_list(content))


def _read_cell(cell: Cell) -> Entry:
    entry = _entry(cell.line, cell.text)
    # Other tables have rows such as "Total", "direct" and "google". Ours writes an ending without its dot.
    if not (cell.is_exported and cell.text.islower()):
        entry = _unless_only_a_word(entry)
    return replace(entry, note=cell.note)


def _within_limit(entries: Iterable[Entry]) -> list[Entry]:
    taken = list(islice(entries, MAX_ENTRIES + 1))
    if len(taken) > MAX_ENTRIES:
        raise UnreadableList(f"The list has over {MAX_ENTRIES:,} entries. Keep only the sites that you need.")
    return taken


def _strip_formatting(line: str) -> str:
    """Strips the quotes, trailing delimiters and bullets that spreadsheets and word processors add."""
    line = line.strip().rstrip(",;\t ")
    if line[:1] == line[-1:] == '"' and '"' not in line[1:-1].replace('""', ""):
        line = line[1:-1].replace('""', '"').strip()
    return _BULLET.sub("", line)


def _is_rule(line: str) -> bool:
    return bool(_HOSTS_LINE.match(line) or _HAS_OPTIONS.match(line) or _unsupported_reason(line))


def _unsupported_reason(line: str) -> str:
    return next((reason for reason, pattern in _UNSUPPORTED_RULES.items() if pattern.match(line)), "")


def _read_list(lines: list[tuple[int, str]]) -> Iterator[Entry]:
    first_site = next((number for number, line in lines if _has_site(line)), 0)
    has_title = False
    for number, line in lines:
        if hosts := _HOSTS_LINE.match(line):
            yield from _read_hosts(number, address=hosts[1], names=split_sites(hosts[2]))
        elif _is_rule(line):
            yield _entry(number, line if _unsupported_reason(line) else _uncommented(line))
        elif number < first_site and _is_title(line):
            # Perhaps one column of a table, with its totals.
            has_title = True
        else:
            yield from _read_words(number, _uncommented(line), may_be_label=has_title or number < first_site)


def _uncommented(line: str) -> str:
    return re.split(r"\s(?:#|!|//)", line, maxsplit=1)[0].strip()


def _words(line: str) -> list[str]:
    return [word for part in split_sites(line) if (word := part.strip(_QUOTES))]


def _has_site(line: str) -> bool:
    return not _is_sentence(line) and any(map(is_clearly_site, _words(line)))


def _is_sentence(line: str) -> bool:
    """Such as "Exported from acme.com", whose site is not an entry."""
    return bool(re.match(r"[^\W\d_]+(?::| +[^\W\d_]+:?) ", line)) and line[0].isupper()


def _is_title(line: str) -> bool:
    words = _words(line)
    if all(word.lower() in COMMON_TLDS for word in words):
        return False
    if _is_sentence(line) or line.endswith(":") or _HEADING.fullmatch(line):
        return True
    if re.search(r"\.[^\W\d]", line):
        return False
    return not line.islower() or (" " in line and "," not in line and max(map(len, words)) > 3)


def _read_hosts(number: int, *, address: str, names: list[str]) -> Iterator[Entry]:
    for name in names:
        if _LOCAL_HOSTNAME.fullmatch(name):
            continue
        if not _SINKHOLE_IP.fullmatch(address):
            yield _refused(number, NotASite(name, f"this line sends it to {address[:45]}, not nowhere"))
        elif "." not in name:
            yield _refused(number, NotASite(name, "it is the name of a computer"))
        else:
            yield _entry(number, name)


def _read_words(number: int, line: str, *, may_be_label: bool) -> Iterator[Entry]:
    if _is_sentence(line):
        yield _refused(number, NotASite(line, "it reads as a sentence; put each site on its own line"))
        return
    entries = [_entry(number, word) for word in _words(line)]
    among_other_words = not all(entry.site for entry in entries)
    for entry in entries:
        word = entry.typed
        doubtful = among_other_words or not word.islower() or (may_be_label and len(word) > 2)
        yield _unless_only_a_word(entry) if doubtful else entry


def _unless_only_a_word(entry: Entry) -> Entry:
    """Refuses a bare word such as "News" or "city", which would cover a whole TLD."""
    word = entry.typed.removesuffix(".")
    if not (entry.site and word.isalpha()) or (entry.site in COMMON_TLDS and not word.istitle()):
        return entry
    reason = f"it may be only a word; write .{word.lower()} for every site with that ending"
    return _refused(entry.line, NotASite(entry.typed, reason))


def _entry(number: int, typed: str) -> Entry:
    try:
        if reason := _unsupported_reason(typed):
            raise NotASite(typed, reason)
        return Entry(number, typed, site=_adblock_site(typed) if typed[:2] == "||" else clean_site(typed))
    except NotASite as error:
        return _refused(number, NotASite(typed, error.reason, error.suggestion))


def _adblock_site(rule: str) -> str:
    pattern, _, options = rule[2:].partition("$")
    name, _, path = pattern.removesuffix("|").partition("^")
    site = clean_site(f"{name}/{path}" if path else name)
    if not _WHOLE_SITE_OPTIONS.issuperset(options.split(",")):
        raise NotASite(rule, "its options keep it from covering the whole site")
    return site


def _refused(number: int, error: NotASite) -> Entry:
    return Entry(number, error.typed, reason=str(error), suggestion=error.suggestion)
