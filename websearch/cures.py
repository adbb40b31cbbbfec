"""Troubleshooting messages for operators: the likely cause of each search failure, and how to fix it."""

from websearch.providers import SearchService

_MESSAGES = {
    "not_configured": "{name} is not set up. Set {key}.",
    "invalid_key": "{name} refused the key: it is mistyped, revoked or for another product. Replace {key}.",
    "provider_quota": "The quota or credit at {name} is used up. Raise it in your account there.",
    "rate_limited": "People search faster than {name} allows this key to. A larger plan there cures it.",
    "timeout": "{name} did not answer in 15 seconds. Check its status page, and the server's firewall.",
    "provider_error": "{name} was out of reach, or gave a broken answer. Check its status page and {url}.",
}


def cure(code: str, service: SearchService, hint: str = "") -> str:
    key = service.url_setting
    if service.key_setting:
        key = f"the key in the Web Search settings, or {service.key_setting}"
    return f"{_MESSAGES[code].format(name=service.name, key=key, url=service.url_setting)} {hint}".strip()
