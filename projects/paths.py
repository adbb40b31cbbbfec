import re
import unicodedata

from django.core.exceptions import ValidationError

MAX_PATH = 255
MAX_DEPTH = 20
NAME_LENGTH = 60
# A longer run of letters is several words, in a script without spaces.
LONGEST_WORD = 30

_MENTION = re.compile(r"(?<!\S)@[\w-]+")
# Apostrophes, soft hyphens, joiners and variation selectors do not end a word.
_INSIDE_A_WORD = re.compile("['’\xad\u200c\u200d\ufe00-\ufe0f]")
# The vowels that Thai and Lao write before their consonant, and those that follow it without being marks.
_LEADING_VOWELS, _TRAILING_VOWELS = "เแโใไເແໂໃໄ", "ะาำະາຳ"
_VIRAMA = 9  # The combining class of the sign that joins two consonants.


def valid_path(typed: str, *, field: str = "path") -> str:
    path = unicodedata.normalize("NFC", typed[: MAX_PATH * 4])
    if problem := _problem(path):
        raise ValidationError({field: f"Not a file path: {problem}. Write it like notes/plan.md."})
    return path


def _problem(path: str) -> str:
    names = path.split("/")
    if not path:
        return "it is empty"
    if len(path) > MAX_PATH:
        return f"it is longer than {MAX_PATH} characters"
    if not path.isprintable():
        return "it has an invisible or control character"
    if "\\" in path:
        return "folders are separated by /, not \\"
    if "" in names:
        return "it starts or ends with /, or has two in a row"
    if "." in names or ".." in names:
        return "it has . or .. as a folder"
    if any(name != name.strip() for name in names):
        return "a name in it starts or ends with a space"
    if len(names) > MAX_DEPTH:
        return f"it is more than {MAX_DEPTH} folders deep"
    return ""


def folders_of(path: str) -> list[str]:
    """a/b/c is in a and a/b."""
    return [path[:end] for end, character in enumerate(path) if character == "/"]


def suggested_name(text: str) -> str:
    """A file name made of the first words: "@researcher What is tea?" gives what-is-tea.md."""
    name = ""
    for word in _words(text[:1000]):
        longer = f"{name}-{word}" if name else word
        if len(longer) > NAME_LENGTH:
            if len(word) > LONGEST_WORD:
                name = _cut_between_letters(longer, NAME_LENGTH).rstrip("-.")
            break
        name = longer
    return f"{name or 'reply'}.md"


def _words(title: str) -> list[str]:
    text = unicodedata.normalize("NFC", _INSIDE_A_WORD.sub("", _MENTION.sub("", title)).lower())
    # Not \w, which leaves out vowel signs.
    kept = "".join(each if each == "." or unicodedata.category(each)[0] in "LMN" else " " for each in text)
    words = re.sub(r"(?<!\d)\.|\.(?!\d)", " ", kept).split()
    return [word for word in words if any(map(str.isalnum, word))]


def _cut_between_letters(text: str, end: int) -> str:
    while end and (
        unicodedata.category(text[end])[0] == "M"
        or text[end] in _TRAILING_VOWELS
        or text[end - 1] in _LEADING_VOWELS
        or unicodedata.combining(text[end - 1]) == _VIRAMA
    ):
        end -= 1
    return text[:end]
