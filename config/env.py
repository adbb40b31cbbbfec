"""Reads settings from the environment and `.env`. A blank value counts as unset."""

import os
import re
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured
from dotenv import load_dotenv

from core.addresses import parse_address
from websearch.sites import clean_sites, split_sites


def read_file(path: str) -> None:
    # django-environ's reader cuts "a#b" at the #, and prints a line that it cannot read, key and all.
    try:
        load_dotenv(path, interpolate=False, encoding="utf-8-sig")
    except (OSError, ValueError) as error:
        raise ImproperlyConfigured(f"{path} cannot be read as UTF-8 text ({type(error).__name__}).") from None


read_file(os.environ.get("CITEWELL_ENV_FILE", ".env"))


def text(name: str, default: str = "") -> str:
    value = os.environ.get(name, "").strip()
    if "\n" in value or "\r" in value:
        raise ImproperlyConfigured(f"{name} has a line break in it.")
    return value or default


def choice(name: str, default: str, options: tuple[str, ...]) -> str:
    value = text(name, default).lower()
    if value not in options:
        raise ImproperlyConfigured(f"{name} must be one of {', '.join(options)}, not {value!r}.")
    return value


def flag(name: str, default: bool) -> bool:
    yes, no = ("true", "yes", "on", "1"), ("false", "no", "off", "0")
    return choice(name, str(default), yes + no) in yes


def number(name: str, default: int, *, least: int = 0) -> int:
    value = text(name, str(default))
    if not value.isdecimal():
        raise ImproperlyConfigured(f"{name} must be a whole number, not {value!r}.")
    if text(name) and int(value) < least:
        raise ImproperlyConfigured(f"{name} must be at least {least:,}.")
    return int(value)


def url(name: str, default: str = "") -> str:
    value = text(name, default).rstrip("/")
    if value and not (parse_address(value) and "://" in value):
        raise ImproperlyConfigured(f"{name} must be an address that starts with http:// or https://.")
    return value


def proxy_variable(name: str) -> str:
    """Reads a proxy variable as other tools do: the lower-case name wins over the upper-case one."""
    return text(name.lower()) or text(name)


def proxy(name: str) -> str:
    value = proxy_variable(name)
    if value and "://" not in value:
        value = f"http://{value}"
    if value and not (parse_address(value) and re.fullmatch(r"https?://[^\\/#?\s]+/?", value, re.I)):
        raise ImproperlyConfigured(
            f"{name} must be an HTTP proxy, such as http://proxy.example.com:3128. "
            "In a user name or password, write \\ as %5C, # as %23, / as %2F and ? as %3F."
        )
    return value


def certificate_file(name: str) -> str:
    if not (path := text(name)):
        os.environ.pop(name, None)  # OpenSSL would read a blank as a file name, and trust no certificate.
        return ""
    with suppress(OSError):
        if b"CERTIFICATE-----" in Path(path).read_bytes():
            return path
    raise ImproperlyConfigured(f"{name} must be a readable file of PEM certificates: {path}")


def sites(name: str) -> list[str]:
    cleaned, refused = clean_sites(split_sites(text(name)))
    if refused:
        raise ImproperlyConfigured(f"{name}: {refused[0]}")
    return cleaned


def hosts_with_ports(name: str) -> list[str]:
    entries = []
    for entry in split_sites(text(name)):
        address, port = parse_address(f"http://{entry}"), entry.rpartition(":")[2]
        if not address or "/" in entry or ":" not in entry or not port.isdecimal():
            raise ImproperlyConfigured(f"{name} takes host:port, such as wiki.internal:443, not {entry!r}.")
        entries.append(f"{address.host}:{port}")
    return entries


def address(name: str, *schemes: str) -> str:
    value = text(name)
    if value and not value.startswith(tuple(f"{scheme}://" for scheme in schemes)):
        raise ImproperlyConfigured(f"{name} must be an address that starts with {schemes[0]}://.")
    return value


def make_home(home: Path) -> None:
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ImproperlyConfigured(
            f"CITEWELL_HOME must be a folder to write in: {home}: {error.strerror}."
        ) from None


def generated_secret(home: Path) -> str:
    path = home / "secret_key"
    if not path.exists():
        # Creating a hard link is atomic, so processes that start together agree on one key.
        with tempfile.NamedTemporaryFile("w", dir=home) as new, suppress(FileExistsError):
            new.write(secrets.token_urlsafe(50))
            new.flush()
            os.link(new.name, path)
    return path.read_text().strip()
