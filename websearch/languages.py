"""The language that a search is made in."""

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


def known_language(tag: str) -> str:
    """The code in a tag such as "de-CH", or ""."""
    code = tag.strip().lower().replace("_", "-").partition("-")[0]
    return "nb" if code == "no" else code if code in LANGUAGES else ""


def guess_language(text: str) -> str:
    """For when the model names none. "" unless the script, or two common words, tell."""
    words = words_of(text[:1000])
    language = language_of(words)
    common = STOP_WORDS_BY_LANGUAGE.get(language, frozenset()).intersection(map(fold, words))
    return _BY_SCRIPT.get(language) or (language if len(common) >= 2 else "")
