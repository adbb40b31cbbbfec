"""No test here opens a connection: names are answered by a stub."""

import asyncio

import pytest
from django.core.exceptions import ImproperlyConfigured

from config import env
from websearch.reading import network
from websearch.reading.network import NotPublic, is_public, public_addresses

PRIVATE = """127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 224.0.0.1 240.0.0.1
    255.255.255.255 198.18.0.1 192.0.0.192 :: ::1 fe80::1 fe80::1%eth0 fd00::1 fec0::1 ff0e::1 ::127.0.0.1
    ::ffff:127.0.0.1 ::ffff:100.64.0.1 64:ff9b::10.0.0.1 64:ff9b::0.0.0.0 64:ff9b:1::1 2002:7f00:1::
    2002:: 2001::1 2001:db8::1"""


@pytest.fixture
def addresses_of(monkeypatch):
    def look_up(host, port, answer):
        async def resolve(host, port):
            return answer

        monkeypatch.setattr(network, "resolve", resolve)
        return asyncio.run(public_addresses(host, port))

    return look_up


@pytest.mark.parametrize("address", PRIVATE.split())
def test_private_addresses_are_known_in_every_form(address):
    assert not is_public(address)


@pytest.mark.parametrize("address", ["93.184.216.34", "2606:2800::1", "64:ff9b::93.184.216.34"])
def test_public_addresses_pass(address):
    assert is_public(address)


def test_only_the_public_addresses_of_a_name_are_given(addresses_of):
    assert addresses_of("a.example", 443, ["10.0.0.5", "93.184.216.34"]) == ["93.184.216.34"]


@pytest.mark.parametrize("entry", ["wiki.example:8080", "10.0.0.5:8080"])
def test_a_listed_private_host_is_open_on_that_port_only(addresses_of, settings, entry):
    settings.OUTBOUND_PRIVATE_HOSTS = [entry]
    assert addresses_of("Wiki.example.", 8080, ["10.0.0.5"]) == ["10.0.0.5"]
    with pytest.raises(NotPublic, match="private network"):
        addresses_of("wiki.example", 8081, ["10.0.0.5"])


def test_the_setting_is_spelled_as_addresses_are(monkeypatch):
    monkeypatch.setenv("HOSTS", "Wiki.Example:80, [FD00:0::1]:8080")
    assert env.hosts_with_ports("HOSTS") == ["wiki.example:80", "[fd00::1]:8080"]


@pytest.mark.parametrize("entry", ["wiki.example", "8080", "https://wiki.example:443", "a.example:70000"])
def test_a_setting_that_is_not_host_and_port_stops_the_start(monkeypatch, entry):
    monkeypatch.setenv("HOSTS", entry)
    with pytest.raises(ImproperlyConfigured, match="takes host:port"):
        env.hosts_with_ports("HOSTS")
