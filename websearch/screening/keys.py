"""Finds e-mail addresses, and secrets (keys, tokens, passwords) by prefix, label or randomness."""

import re
from collections.abc import Iterator

from websearch.screening.text import UNSPACED, Detection

_LETTER = rf"[^\W{UNSPACED}]"
_LOCAL = rf"(?:{_LETTER}|[.%+'&-])"
_HOST = rf"(?:{_LETTER}|-){{1,63}}+"
_AT = r"(?:@|%40| @ | ?[\[({<](?:at|@)[\])}>] ?)"
_DOT = r"(?:\.| ?[\[({<](?:dot|punkt|point|punto|\.)[\])}>] ?| dot )"
_EMAIL = re.compile(
    rf"(?<!{_LOCAL}){_LOCAL}+?(?: dot {_HOST}){{0,2}}(?:{_AT}"
    rf"|(?<!\bthe) at (?={_HOST} dot (?:com|org|net|edu|co)\b))"
    rf"(?![1-4]x\.)(?:{_HOST}{_DOT}){{1,8}}(?!(?:beta|alpha|rc|final"
    rf"|release)\b)[^\W\d_{UNSPACED}]{{2,24}}+(?!\d)",
    re.I,
)

# Prefixes that are also the start of ordinary names: the rest has to look like a key.
_PREFIXED = re.compile(
    r"(?<![A-Za-z0-9])(?:(?:sk|pk|rk|ak|gh[pousr]|github_pat|gl(?:pat|dt|rt|ptt|sa|c)|xox[a-z]|xapp|hf|npm"
    r"|pypi|tvly|pplx|gsk|xai|r8|whsec|shp(?:at|ca|pa|ss)|do[opr]_v1|dckr_pat|lin_api|sq0[a-z]{3}|key|api"
    r"|secret|token|ntn|nvapi|sbp|sntry[su]|xkeysib|figd|pat|lsv2|PMAK|NRAK|GOCSPX)[_-]|dapi)([\w-]{16,}+)",
    re.A,
)
_KNOWN_FORMATS = re.compile(
    r"(?<![A-Za-z0-9])(?:(?i:AKIA|ASIA(?=[A-Z]{0,15}\d)|ABIA|ACCA(?=[A-Z]{0,15}\d))(?i:[A-Z0-9]{16})\b"
    r"|hf_[A-Za-z]{34}\b|(?:npm|gsk)_[A-Za-z0-9]{36,}"
    r"|ASIA[A-Z]{16}\b|AIza[\w-]{30,}|(?:AC|SK)[0-9a-f]{32}\b|[0-9a-f]{32}-us\d{1,2}\b"
    r"|(?:gh[pousr]_|xox[a-z]-|[spr]k_(?:live|test)_|glpat-|sk-(?:proj|ant)-)[\w-]{20,}"
    r"|(?:eyJ|ya29\.|SG\.|hv[sb]\.|[ps]k\.eyJ)[\w-]{12}[\w.=-]*|\d{8,10}:[\w-]{35,}"
    r"|[MNO][\w-]{23,27}\.[\w-]{6}\.[\w-]{27,}"
    r"|(?:https://)?(?:hooks\.slack\.com/services|discord\.com/api/webhooks)/[\w/-]{20,})"
    r"|-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}----- ?(?=\S{16}|Proc-Type)"
    r"(?:.*?-----END [A-Z ]{1,40}-----|.*)",
    re.A,
)
_URL_LOGIN = re.compile(r"(?<=://)[^\s:/@]{0,64}:[^\s/]{1,200}@")
_LABELLED = re.compile(
    r"(?:(?P<password>pass(?:word|wort|wd|phrase|code)|pwd|kennwort|mot de passe|contrasena)"
    r"|(?:api|access|secret|private|account|auth|licen[cs]e|subscription)[ _-]?key|token|secret|bearer"
    r"|(?<![a-z])(?:key|sig|jeton|(?:cle|chiave"
    r"|clave)(?: d'| de | )?(?:api)?)|schlussel|authorization: basic)"
    r"[\"']?(?P<sign> ?[:=] ?| (?:is|ist|lautet|est|es|e):? | )[\"']?(?P<value>[^\s\"',;]{6,})",
    re.I,
)
_TOKEN = re.compile(r"[A-Za-z0-9+/_-]{20,}={0,2}")
_NAME_PART = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{4,}(?![a-z])")
_NAME_IN_CODE = re.compile(
    r"\w{2,8}://|(?:[a-z]{2,12}\.){2}|[\w.]{1,60}(?:Exception|Error)\b|[A-Z]+(?:_[A-Z\d]{1,11})+$"
)
_HEX = re.compile(r"(?:0x)?[0-9a-f]{7,}", re.I)


def find(text: str) -> Iterator[Detection]:
    for pattern in (_URL_LOGIN, _KNOWN_FORMATS):
        yield from (Detection(*match.span(), "secret") for match in pattern.finditer(text))
    yield from (Detection(*match.span(), "email") for match in _EMAIL.finditer(text))
    for match in _PREFIXED.finditer(text):
        if _looks_like_key(match[1]):
            yield Detection(*match.span(), "secret")
    yield from _labelled(text)
    for match in _TOKEN.finditer(text):
        if _is_random(match[0]):
            yield Detection(*match.span(), "secret")


def _labelled(text: str) -> Iterator[Detection]:
    position = 0
    while match := _LABELLED.search(text, position):
        value = match["value"]
        is_password = match["password"] and _looks_like_password(value, match["sign"])
        if is_password or (len(value) >= 12 and _looks_like_key(value)):
            yield Detection(*match.span("value"), "secret")
        # The value may itself be a label, as in "secret token: …".
        position = max(match.start("value"), match.end() - 24)


def _looks_like_password(value: str, sign: str) -> bool:
    if sign == "=":
        return True
    if sign == " ":
        return len(value) >= 8 and bool(re.search(r"[a-z]{3}[\d!@#$]{2}|[a-z]\d[a-z]", value))
    return bool(re.search(r"[\d!@#$%&*]", value))


def _looks_like_key(value: str) -> bool:
    """False for names made of words and version numbers, such as exchange-algorithm-2024."""
    if _NAME_IN_CODE.match(value):
        return False
    mixed = any(len(part) >= 12 and re.search(r"\d", part) for part in re.split(r"[\W_]", value))
    share = _share_of_words(value)
    if re.fullmatch(r"[\d.:/T-]+|CVE-[\d-]+", value):
        return mixed
    return share < 0.4 or (share < 0.7 and mixed) or _is_random(value)


def _is_random(token: str) -> bool:
    """Whether case and digits alternate as in random text. Hashes have one case, so they do not match."""
    token = _HEX.sub("", token)
    changes = len(re.findall(r"[a-z][A-Z]|[A-Za-z]\d|\d[A-Za-z]", token))
    upper, lower = sum(map(str.isupper, token)), sum(map(str.islower, token))
    return (
        len(token) >= 20
        and min(upper, lower) >= len(token) / 6
        and changes >= len(token) / 6
        and len(re.findall(r"[/_-]", token)) <= len(token) / 7
        and _share_of_words(token, needs_vowel=True) < 0.5
    )


def _share_of_words(text: str, *, needs_vowel: bool = False) -> float:
    words = _NAME_PART.findall(text)
    if needs_vowel:
        words = [word for word in words if re.search(r"[aeiouy]|^[A-Z]{4,5}$", word)]
    return sum(map(len, words)) / len(text)
