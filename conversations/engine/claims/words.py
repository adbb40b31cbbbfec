"""Words, reduced to keys that are equal for the forms of one word."""

import re
import unicodedata
from collections import Counter
from functools import lru_cache

# Scripts written without spaces, or with endings joined on, are compared by pairs of characters.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_VOWEL_SIGNS = "\u0300-\u036f\u0900-\u0963\u0970-\u0dff"
WORD = re.compile(
    rf"[A-Z](?:\.[A-Z])+\b|[^\W\d_{_UNSPACED}](?:[a-z]+|[^\W\d_{_UNSPACED}]|[{_VOWEL_SIGNS}]|['’]t\b)*"
    rf"|\d+|[{_UNSPACED}](?=([{_UNSPACED}]))"
)
_ENDING = re.compile(r"(?<=...)(?:ations?|ions?|ments?|ings?|ie[sd]|e[sd]|ly|(?<!s)s|e|y)$")
_ACCENT = re.compile("[\u0300-\u036f.]")
_STEM_LENGTH = 6


def _word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_GRAMMAR = {
    "en": _word_set("""the of and to in is are was were that it for with as on by at from this be has have had
        or an its which their they can will not but a"""),
    "de": _word_set(
        "der die das und ist von den mit für auf ein eine im nicht sich dem des wurde sind hat zu in"
    ),
    "es": _word_set("el la los las de del y en que es un una por con para se su al fue son tiene más a"),
    "fr": _word_set("le la les de des du et en est un une que qui dans pour sur au par pas sont été à a"),
    "it": _word_set("il lo la le gli di del della e è che un una per con non sono nel alla ha dei in a"),
    "nl": _word_set("de het een van en is dat op te voor met zijn niet werd heeft door aan in"),
    "pl": _word_set("w z na się nie jest że do od po przez oraz są dla roku"),
    "pt": _word_set("o os as de do da dos das e é em que um uma para com não por foi na tem a"),
    "sv": _word_set("och og att det som är er på för av af med till til har inte ikke en ett"),
}
_NEGATIONS = _word_set("not no never cannot none neither nor nobody nothing")
# Words that carry no fact: grammar, and what a writer adds to join and to attribute sentences.
_FILLER = _NEGATIONS.union(
    *_GRAMMAR.values(),
    _word_set("""
        about above according across additionally after again against all along already also although always
        am among another any around based because been before being between both certain conclusion
        consequently could currently despite did does doing done due during each either especially etc even
        ever every example finally following further furthermore generally get hence he her here hers him
        his how however i if include included includes including indeed instance instead into itself just
        known lastly like likewise made make makes many may me meanwhile might more moreover most much must
        my nevertheless nonetheless now often once one ones only onto other others our out over overall own
        particularly rather re s said same say says several shall she should similarly since so some
        sometimes source sources specifically still such than them themselves then there thereby therefore
        these those though through throughout thus too toward towards typically ultimately under until up
        upon us use used uses using usually various ve very via way ways we well what when where whereas
        whether while who whom whose why within without would yes yet you your
    """),
) - _word_set("die den son van met pour hat door")  # English words too


def words_of(text: str) -> list[str]:
    return [match[0] + (match[1] or "") for match in WORD.finditer(text)]


@lru_cache(maxsize=50_000)
def key_of(word: str) -> str:
    """The same for "Régulated" and "regulations". Empty for a word that carries no fact."""
    lower = word.casefold()
    if (lower in _FILLER and not is_acronym(word)) or is_negation(word):
        return ""
    plain = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", lower)))
    return plain if plain.isdigit() else _ENDING.sub("", plain)[:_STEM_LENGTH]


def is_acronym(word: str) -> bool:
    return len(word) > 1 and word.removesuffix("s").isupper() and word[1] != "s"


def is_negation(word: str) -> bool:
    return word.lower() in _NEGATIONS or word.lower().endswith(("n't", "n’t"))


def language_of(words: list[str]) -> str:
    """A code for a language in Latin letters, else the script's name. English if the words do not tell."""
    scripts = Counter(_script(word[0]) for word in words if not word.isdigit())
    # Text in other scripts is full of names in Latin letters, but not the other way round.
    if scripts.pop("LATIN", 0) < 2 * scripts.total():
        return "HIRAGANA" if "HIRAGANA" in scripts else scripts.most_common(1)[0][0]
    lower = {word.lower() for word in words}
    hits = {language: len(lower & grammar) for language, grammar in _GRAMMAR.items()}
    best = max(hits, key=hits.__getitem__)
    return best if hits[best] or "".join(words).isascii() else "other"


@lru_cache(maxsize=5_000)
def _script(letter: str) -> str:
    return unicodedata.name(letter, "").partition(" ")[0]
