"""Words, and the stems by which two texts are compared."""

import re
import threading
import unicodedata
from collections import Counter
from functools import lru_cache
from itertools import chain

import Stemmer

from documents.stop_words import STOP_WORDS, STOP_WORDS_BY_LANGUAGE, VAGUE_WORDS

# Stems are stored. Increment this whenever stemming changes: knowledge is then reindexed automatically.
STEMS_VERSION = 2
# Truncating stems also matches a German compound with its first part: "Versandkosten" and "Versand".
MAX_STEM_LENGTH = 7

# Scripts without spaces, or with attached endings (Korean), are compared by character bigrams.
_UNSPACED = "\u0e01-\u0e5b\u3041-\u30ff\u3400-\u9fff\uac00-\ud7af\uff66-\uff9f"
# A half-width kana and its voicing mark are one character.
_CHARACTER = f"[{_UNSPACED}][\u3099\u309a\uff9e\uff9f]?+"
# What the same word is also written without: accents, soft hyphens, and Hebrew and Arabic vowel points.
_OPTIONAL = (
    "\u0300-\u036f\xad\u2060\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\u0640\u064b-\u065f\u0670"
)
_VOWEL_SIGNS = "\u0900-\u0963\u0970-\u0dff"
WORD = re.compile(
    rf"[^\W_{_UNSPACED}](?:[^\W_{_UNSPACED}]|[{_OPTIONAL}{_VOWEL_SIGNS}]){{0,39}}"
    rf"|{_CHARACTER}(?=({_CHARACTER}))|(?<![{_UNSPACED}]){_CHARACTER}"
)
# Also the punctuation and spaces that a character such as ⑴ decomposes into.
_NOT_IN_A_STEM = re.compile(f"[{_OPTIONAL}\0-/:-@[-`{{-\x7f]")
_HYPHENATED = re.compile(r"(?<![^\W_])([^\W_]++)[-‐‑](?=([^\W_]+))")
# "The", with any "and", "with" or "for" before it. The stemmer treats a word differently after it.
_ARABIC_ARTICLE = re.compile("^[وف]?(?:[بك]?ال|لل)(?:ال)?(?=...)")
_ARABIC_PREFIX = re.compile("[وف]?[بكل]|[وف]")
# Typed in capitals, these are a search's operators.
_OPERATORS = ("AND", "OR", "NOT")
_PARTICLE = re.compile("[的了吗呢吧是我你您么\u3040-\u309f]")
_WORD_CHARACTER = re.compile("[\u3400-\u9fff\uac00-\ud7af]")
_SHORTEST_PART = 4

# A question is too short to tell its language, so every Latin word goes through all three.
_STEMMERS = [Stemmer.Stemmer(language, 0) for language in ("english", "german", "french")]
_STEMMERS_BY_SCRIPT = {
    script: [Stemmer.Stemmer(language, 0)]
    for script, language in (
        ("ARABIC", "arabic"),
        ("ARMENIAN", "armenian"),
        ("CYRILLIC", "russian"),
        ("DEVANAGARI", "hindi"),
        ("GREEK", "greek"),
        ("TAMIL", "tamil"),
    )
}
_stemmer_lock = threading.Lock()  # PyStemmer is not thread-safe.


def without_arabic_article(word: str) -> str:
    return _ARABIC_ARTICLE.sub("", word)


def words_of(text: str) -> list[str]:
    return [match[0] + (match[1] or "") for match in WORD.finditer(text)]


def stems_of(text: str) -> list[str]:
    return [stem for word in words_of(text) if (stem := stem_of(word))]


def fold(word: str) -> str:
    """Without case or accents."""
    decomposed = unicodedata.normalize("NFKD", word).casefold()
    return unicodedata.normalize("NFC", _NOT_IN_A_STEM.sub("", decomposed))


def index_terms(text: str) -> list[str]:
    """All that a text can be found by: its stems in order, and then the words inside its words."""
    words = words_of(text)
    # A hyphen may only have ended a printed line.
    joined = [
        stem for pair in _HYPHENATED.findall(text) if pair[0].isalpha() for stem in stems_of("".join(pair))
    ]
    inner = chain.from_iterable(map(inner_stems, words))
    return [*filter(None, map(stem_of, words)), *inner, *joined, *names_in(words)]


def names_in(words: list[str]) -> list[str]:
    """Terms for stop words in capitals, such as "WHO" and "IT". A digit tells them from "who" and "it"."""
    capitals = (word for word in words if len(word) > 1 and word.isupper() and word not in _OPERATORS)
    return [f"{stem}0" for stem in map(stem_of, capitals) if stem in STOP_WORDS]


@lru_cache(maxsize=50_000)
def stem_of(word: str) -> str:
    """The same for "Régulated" and "regulations"."""
    folded = fold(word)
    if folded in STOP_WORDS:
        return folded
    stem = _whole_stem(folded)
    stem = stem[:MAX_STEM_LENGTH] if folded.isalpha() else stem
    return f"{stem}e" if stem in STOP_WORDS else stem  # "Notes" must not become "not".


def _whole_stem(folded: str) -> str:
    if not folded[:1].isalpha():
        return folded
    stem = _ARABIC_ARTICLE.sub("", folded)
    with _stemmer_lock:
        for stemmer in _STEMMERS_BY_SCRIPT.get(_script(folded[0]), _STEMMERS if folded.isalpha() else ()):
            stem = stemmer.stemWord(stem)
    return stem or folded


@lru_cache(maxsize=50_000)
def inner_stems(word: str) -> tuple[str, ...]:
    """What may be a word inside this one: "Urlaub" in "Jahresurlaub", or a single Chinese character."""
    folded = fold(word)
    if not folded.isalpha():
        return ()
    if characters := characters_of(folded):
        return characters
    if _script(folded[0]) == "HEBREW":  # "And", "the" and "in" are letters at the front of a word.
        return tuple(stem_of(folded[start:]) for start in range(1, min(len(folded) - 2, 3)))
    if prefix := _ARABIC_PREFIX.match(folded):  # The same in Arabic.
        return tuple(stem_of(folded[start:]) for start in range(1, min(len(folded) - 2, prefix.end() + 1)))
    last_start = len(_whole_stem(folded)) - _SHORTEST_PART
    return tuple(stem_of(folded[start:]) for start in range(_SHORTEST_PART, last_start + 1))


def characters_of(pair: str) -> tuple[str, ...]:
    """Those of a bigram that can be words by themselves."""
    return tuple(_WORD_CHARACTER.findall(pair)) if len(pair) == 2 else ()


def is_stop_word(stem: str) -> bool:
    return stem in STOP_WORDS


def is_vague(stem: str) -> bool:
    """Whether it says too little about the subject to find a passage by itself."""
    return stem in _VAGUE_STEMS or stem in STOP_WORDS or bool(_PARTICLE.search(stem))


def language_of(words: list[str]) -> str:
    """A language code for Latin-script text, else the script's name. Defaults to English."""
    scripts = Counter(_script(word[0]) for word in words if not word[0].isdigit())
    # Text in other scripts is full of names in Latin letters, but not the other way round.
    if scripts.pop("LATIN", 0) < 2 * scripts.total():
        return "HIRAGANA" if "HIRAGANA" in scripts else scripts.most_common(1)[0][0]
    folded = set(map(fold, words))
    hits = {language: len(folded & stop_words) for language, stop_words in STOP_WORDS_BY_LANGUAGE.items()}
    best = max(hits, key=hits.__getitem__)
    return best if hits[best] or "".join(words).isascii() else "other"


@lru_cache(maxsize=5_000)
def _script(letter: str) -> str:
    return unicodedata.name(letter, "").partition(" ")[0]


_VAGUE_STEMS = frozenset(stems_of(VAGUE_WORDS))
