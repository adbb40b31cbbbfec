"""The address of a server that an org admin adds: an integration, or the organization's own model."""

import asyncio
from urllib.parse import urlsplit

from django.core.exceptions import ValidationError

from core.addresses import Address, parse_address
from core.network import port_of
from websearch.reading.network import NotPublic, public_addresses


async def checked_address(url: str) -> Address:
    """Refuses early what would be refused at each call, which checks again."""
    address = parse_address(url)
    if address is None or "@" in urlsplit(url).netloc:
        raise ValidationError({"url": "Give the server's http(s) address, without a user name or password."})
    try:
        async with asyncio.timeout(10):
            await public_addresses(urlsplit(address.url).hostname or "", port_of(address.url))
    except (NotPublic, TimeoutError) as error:
        raise ValidationError({"url": str(error) or "The name could not be looked up in time."}) from None
    return address
