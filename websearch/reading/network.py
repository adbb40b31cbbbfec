"""SSRF protection: keeps requests for untrusted URLs away from private networks."""

import asyncio
import logging
import socket
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from django.conf import settings

log = logging.getLogger(__name__)

_NAT64 = ip_network("64:ff9b::/96")
_GLOBAL_UNICAST = ip_network("2000::/3")
# Non-public ranges that `is_global` accepts in some or all Python versions. The last is Azure's host agent.
_SPECIAL = [ip_network(each) for each in ("192.0.0.0/24", "192.88.99.0/24", "3fff::/20", "168.63.129.16/32")]


class NotPublic(Exception):
    """The host has no permitted IP address. The message is shown to the user and names no host."""


def is_public(address: str) -> bool:
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        if inner := _embedded_ipv4(ip):
            ip = inner
        elif ip not in _GLOBAL_UNICAST:
            return False
    return ip.is_global and not ip.is_multicast and not any(ip in network for network in _SPECIAL)


def _embedded_ipv4(ip: IPv6Address) -> IPv4Address | None:
    return IPv4Address(ip.packed[-4:]) if ip in _NAT64 else ip.ipv4_mapped or ip.sixtofour


async def public_addresses(host: str, port: int) -> list[str]:
    """The host's IP addresses that may be reached. Connect to these: a second look-up could differ."""
    found = await resolve(host.strip("[]"), port)
    if allowed := [ip for ip in found if is_public(ip) or _is_listed(host, port) or _is_listed(ip, port)]:
        return allowed
    log.warning("A private address was refused. To allow one, list it in OUTBOUND_PRIVATE_HOSTS.")
    raise NotPublic("The address is on a private network. Only the operator can allow it.")


async def resolve(host: str, port: int) -> list[str]:
    try:
        found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except (OSError, ValueError):
        raise NotPublic("No site with this name was found. Check the address.") from None
    return list(dict.fromkeys(str(socket_address[0]) for *_, socket_address in found))


def _is_listed(host: str, port: int) -> bool:
    entries = (entry.rpartition(":") for entry in settings.OUTBOUND_PRIVATE_HOSTS)
    return any((_normalize(name), int(number)) == (_normalize(host), port) for name, _, number in entries)


def _normalize(host: str) -> str:
    return host.strip("[]").rstrip(".").lower()
