"""The web process: static files, Django, and the runner that writes replies."""

import os
from typing import Any

import django

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
django.setup(set_prefix=False)

from django.conf import settings
from django.contrib.staticfiles.finders import AppDirectoriesFinder
from servestatic import ServeStaticASGI

from config.server.errors import answering_failures
from config.server.handler import Handler
from config.server.lifespan import lifespan
from config.server.monitoring import observe_asgi
from gateways.mcp import McpGateway

mcp = observe_asgi("/mcp", answering_failures(McpGateway()))
site = ServeStaticASGI(Handler(), max_age=300)
for storage in reversed(AppDirectoriesFinder().storages.values()):
    site.add_files(storage.path(""), prefix=settings.STATIC_URL)


async def application(scope: Any, receive: Any, send: Any) -> None:
    if scope["type"] == "http":
        await (mcp if scope["path"] in ("/mcp", "/mcp/") else site)(scope, receive, send)
    elif scope["type"] == "lifespan":
        await receive()
        async with lifespan():
            await send({"type": "lifespan.startup.complete"})
            await receive()
        await send({"type": "lifespan.shutdown.complete"})
