"""Corporate network support: which proxy a request goes through, and which certificates are trusted."""

import ssl
from contextlib import suppress
from functools import cache
from ipaddress import ip_address, ip_network
from urllib.parse import urlsplit
from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured


def proxy_for(url: str, *addresses: str) -> str | None:
    """`addresses` are the IP addresses that the URL's host is known to have."""
    target = urlsplit(url)
    proxy = {"https": settings.HTTPS_PROXY, "http": settings.HTTP_PROXY}.get(target.scheme)
    if not proxy:
        return None
    hosts = [target.hostname or "", *addresses]
    return None if any(is_loopback(host) or _bypasses_proxy(host, port_of(url)) for host in hosts) else proxy


def port_of(url: str) -> int:
    target = urlsplit(url)
    return target.port or (443 if target.scheme == "https" else 80)


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        address = ip_address(host)
        return address.is_loopback or address.is_unspecified
    return f".{host}".rstrip(".").endswith(".localhost")


def _bypasses_proxy(host: str, port: int) -> bool:
    if "*" in settings.NO_PROXY:
        return True
    for entry in settings.NO_PROXY:
        with suppress(ValueError):
            if ip_address(host) in ip_network(entry, strict=False):
                return True
    names = ",".join(entry.removeprefix("*") for entry in settings.NO_PROXY)
    return bool(proxy_bypass_environment(f"{host}:{port}", {"no": names}))


def tls_context() -> ssl.SSLContext:
    return _shared_tls_context(settings.SSL_CERT_FILE)


def new_tls_context(ca_file: str) -> ssl.SSLContext:
    """Trusts the system's certificate authorities, plus those in `ca_file`."""
    try:
        context = ssl.create_default_context(cafile=ca_file or None)
    except OSError:
        raise ImproperlyConfigured(f"SSL_CERT_FILE has a damaged certificate: {ca_file}") from None
    if ca_file:
        system = ssl.get_default_verify_paths()
        with suppress(OSError):
            context.load_verify_locations(system.openssl_cafile)
        with suppress(OSError):
            context.load_verify_locations(capath=system.capath or system.openssl_capath)
    return context


_shared_tls_context = cache(new_tls_context)
