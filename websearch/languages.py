"""The language that a search is made in."""

from collections import Counter

from documents.stop_words import STOP_WORDS_BY_LANGUAGE
from documents.words import fold, language_of, words_of

# ISO 639-1. Brave refuses a search in any other.
_CODES = """ar bg bn ca cs da de en es et eu fi fr gl gu he hi hr hu is it ja kn ko lt lv ml mr ms nb nl pa pl
pt ro ru sk sl sr sv ta te th tr uk vi zh"""
LANGUAGES = frozenset(_CODES.split())

_BY_SCRIPT = {
    "ARABIC": "ar",
    "BENGALI": "bn",
    "CJK": "zh",
    "CYRILLIC": "ru",
    "DEVANAGARI": "hi",
    "HANGUL": "ko",
    "HEBREW": "he",
    "HIRAGANA": "ja",
    "KATAKANA": "ja",
    "TAMIL": "ta",
    "THAI": "th",
}
_BY_LETTER = {"ñ¿¡": "es", "äöüß": "de", "ãõ": "pt", "êœ": "fr", "ąęłż": "pl"}


def known_language(tag: str) -> str:
    """The code in a tag such as "de-CH", or ""."""
    code = tag.strip().lower().replace("_", "-").partition("-")[0]
    return "nb" if code == "no" else code if code in LANGUAGES else ""


def guess_language(text: str) -> str:
    """For when the model names none. "" unless a letter, the script, or two common words tell."""
    text = text[:1000].lower()
    words = words_of(text)
    folded = set(map(fold, words))
    hits = Counter({language: len(folded & common) for language, common in STOP_WORDS_BY_LANGUAGE.items()})
    if script := _BY_SCRIPT.get(language_of(words)):
        return "uk" if script == "ru" and set(text) & set("іїєґ") else script
    hits.update(language for letters, language in _BY_LETTER.items() if set(text) & set(letters))
    (best, most), (_, second) = hits.most_common(2)
    return best if most > max(second, 1) else ""
