"""The cache in Redis or, while Redis fails, in this process. Sign-in and rate limits go on either way."""

import logging
import threading
import time
from typing import Any

from django.core.cache.backends import redis
from django.core.cache.backends.locmem import LocMemCache
from redis import RedisError

log = logging.getLogger(__name__)

RETRY_SECONDS = 5

# By address. Django makes a cache object for each request, so this cannot be kept on one.
_retry_at: dict[str, float] = {}
_lock = threading.Lock()


def _with_fallback(method: str) -> Any:
    def call(self: "RedisCache", *args: Any, **kwargs: Any) -> Any:
        if _may_try(self.address):
            try:
                result = getattr(redis.RedisCache, method)(self, *args, **kwargs)
            except RedisError as error:
                log.warning("Redis failed (%s). This process counts on its own.", type(error).__name__)
                _retry_at[self.address] = time.monotonic() + RETRY_SECONDS
            else:
                _retry_at.pop(self.address, None)
                return result
        return getattr(self.fallback, method)(*args, **kwargs)

    return call


def _may_try(address: str) -> bool:
    """After a failure only one caller in a while tries, because each would wait for the timeout."""
    with _lock:
        if (retry_at := _retry_at.get(address)) is None:
            return True
        if time.monotonic() < retry_at:
            return False
        _retry_at[address] = time.monotonic() + RETRY_SECONDS
        return True


class RedisCache(redis.RedisCache):
    def __init__(self, server: str, params: dict[str, Any]) -> None:
        super().__init__(server, params)
        self.address = server
        self.fallback = LocMemCache(server, params | {"OPTIONS": {"MAX_ENTRIES": 50_000}})

    def ping(self) -> None:
        """Writes to Redis itself, and raises if that fails."""
        super().set("ping", 1, 1)

    add = _with_fallback("add")
    clear = _with_fallback("clear")
    delete = _with_fallback("delete")
    delete_many = _with_fallback("delete_many")
    get = _with_fallback("get")
    get_many = _with_fallback("get_many")
    has_key = _with_fallback("has_key")
    incr = _with_fallback("incr")
    set = _with_fallback("set")
    set_many = _with_fallback("set_many")
    touch = _with_fallback("touch")
