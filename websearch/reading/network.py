"""Keeps requests to addresses that people and pages choose away from private networks."""

import asyncio
import socket
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from django.conf import settings

_NAT64 = ip_network("64:ff9b::/96")
_GLOBAL_UNICAST = ip_network("2000::/3")
# What `is_global` lets through, in some or all versions of Python. The last is Azure's host agent.
_SPECIAL = [ip_network(each) for each in ("192.0.0.0/24", "192.88.99.0/24", "3fff::/20", "168.63.129.16/32")]


class NotPublic(Exception):
    """The host has no address that may be reached. The text is fit for a user and names no host."""


def is_public(address: str) -> bool:
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        if inner := _ipv4_inside(ip):
            ip = inner
        elif ip not in _GLOBAL_UNICAST:
            return False
    return ip.is_global and not ip.is_multicast and not any(ip in network for network in _SPECIAL)


def _ipv4_inside(ip: IPv6Address) -> IPv4Address | None:
    return IPv4Address(ip.packed[-4:]) if ip in _NAT64 else ip.ipv4_mapped or ip.sixtofour


async def public_addresses(host: str, port: int) -> list[str]:
    """The host's IP addresses that may be reached. Connect to these: a second look-up could differ."""
    found = await resolve(host.strip("[]"), port)
    if allowed := [ip for ip in found if is_public(ip) or _is_listed(host, port) or _is_listed(ip, port)]:
        return allowed
    raise NotPublic("The address is on a private network. An operator can list it in OUTBOUND_PRIVATE_HOSTS.")


async def resolve(host: str, port: int) -> list[str]:
    try:
        found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except (OSError, ValueError):
        raise NotPublic("No site with this name was found. Check the address.") from None
    return list(dict.fromkeys(str(socket_address[0]) for *_, socket_address in found))


def _is_listed(host: str, port: int) -> bool:
    entries = (entry.rpartition(":") for entry in settings.OUTBOUND_PRIVATE_HOSTS)
    return any((_spelling(name), int(number)) == (_spelling(host), port) for name, _, number in entries)


def _spelling(host: str) -> str:
    return host.strip("[]").rstrip(".").lower()
