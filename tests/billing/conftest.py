import pytest


@pytest.fixture
def customer(new_org, stripe):
    """An organization on Free, where plans are for sale."""
    return new_org("free")
