import unicodedata

from django.core.exceptions import ValidationError

MAX_PATH = 255
MAX_DEPTH = 20


def valid_path(typed: str) -> str:
    path = unicodedata.normalize("NFC", typed[: MAX_PATH * 4])
    if problem := _problem(path):
        raise ValidationError({"path": f"Not a file path: {problem}. Write it like notes/plan.md."})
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
