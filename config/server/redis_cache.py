from django.core.cache.backends import redis


class RedisCache(redis.RedisCache):
    pass
