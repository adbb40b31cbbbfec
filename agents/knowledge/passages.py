"""Cutting a text into passages, and the words by which they are found."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

SIZE = 900

_WORD = re.compile(
    r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+|[^\W_\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]{1,40}"
)
_ACCENT = re.compile("[\u0300-\u036f]")
_SENTENCE = re.compile(rf"(?s).{{1,{SIZE}}}(?:\Z|(?<=[.!?])\s+|(?<=[。！？]))|.{{1,{SIZE}}}\s|.{{1,{SIZE}}}")
# One rule for English, German and French, because a question is too short to tell its language.
_ENDING = re.compile(
    r"(?:(?<=...)(?:ings?|ie[sd]|e[sdz]|ees?|(?<![su])s|e|y)|(?<=....)(?:ations?|ions?|e?ments?|ung(?:en)?|e[nr]s?|ly))$"
)
_DOUBLED = re.compile(r"(?<=..)([a-z])\1$")
_STEM_LENGTH = 7


def _word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Left out are those with a meaning in another of the languages, such as "war", "car" and "ton".
_GRAMMAR = _word_set("""
    a about after all also am an and any are as at be because been before being both but by can cannot could d
    did didn do does doesn don each for from had has have he her here him his how i if in into is isn it its
    just ll m me more most much my no not of on or other our please re s she should so some such t than that
    the their them then there these they this those to too us ve very was we were what when where which while
    who whom whose why will with would you your
    aber auch auf aus bei bis bitte das dass dem den der des du ein eine einem einen einer es fur gibt habe
    haben ich ihr ihre im ist kann konnen mein meine meinen mich mir mit nach nicht oder sich sie sind um und
    uns vom von wann warum welche wenn wer werden wie wir wird wo zu zum zur
    au aux avec c ce ces cette dans de elle en est et etre il j je l la le les ma mes mon n ne nous ou par pas
    peut peux pour pourquoi puis qu quand que quel quelle quelles quels qui quoi sa se ses sont sur un une vos
    votre vous
    什么 怎么 如何 可以 请问 我们 你们 是否 为什 哪里 这个 那个 一个 没有
""")
_VAGUE = """
    again ask back best come day even find first get give go going good got hello help hey hi know last let
    like long look made make many may might must need new next now off ok one only out over possible question
    really right same say see still take tell thank thing think time today try two up use used using want way
    well work year yes
    danke die frage gut hallo hat heute lange machen man mochte moglich noch viel
    aujourd bien bonjour combien comment faire faut hui merci plus temps tout veux voudrais
    今天 时候 时间 需要 多少 你好 谢谢 问题 知道 现在
"""
_PARTICLE = re.compile("[的了吗呢吧是我你您么\u3040-\u309f]")


def split(text: str) -> Iterator[str]:
    """Whole lines where they fit, else whole sentences. A Markdown heading starts a new passage."""
    passage = ""
    for line in filter(str.strip, text.splitlines()):
        for piece in _SENTENCE.findall(line):
            if passage and (
                len(passage) + len(piece) > SIZE or (piece.startswith("#") and len(passage) > 100)
            ):
                yield passage.strip()
                passage = ""
            passage += piece
        passage += "\n"
    if passage.strip():
        yield passage.strip()


def words(text: str) -> list[str]:
    """Without case, accents or endings. They are stored: after a change here, index everything again."""
    plain = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text))).casefold()
    found = []
    for word in _WORD.findall(plain):
        # Scripts that have no spaces give overlapping pairs of characters.
        is_unspaced = "\u3040" <= word[0] <= "\ud7af" and len(word) > 2
        found += [word[i : i + 2] for i in range(len(word) - 1)] if is_unspaced else [_stem(word)]
    return found


def is_grammar(word: str) -> bool:
    return word in _GRAMMAR


def is_vague(word: str) -> bool:
    """Whether it says too little about the subject to find a passage by itself."""
    return word in _VAGUE_STEMS or is_grammar(word) or bool(_PARTICLE.search(word))


@lru_cache(maxsize=50_000)
def _stem(word: str) -> str:
    if is_grammar(word) or not word.isalpha():
        return word
    # Twice, for "deliveries" and "deliver".
    stem = _DOUBLED.sub(r"\1", _ENDING.sub("", _ENDING.sub("", word)))[:_STEM_LENGTH]
    # "Notes" must not become "not".
    return f"{stem}e" if is_grammar(stem) else stem


_VAGUE_STEMS = frozenset(words(_VAGUE))
