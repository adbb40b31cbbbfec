"""A scriptable web site. It answers for any host name that leads to its port."""

import inspect

from aiohttp import web

from tests.fakes.server import Loopback


def article(text, title="A page"):
    return (
        f"<!doctype html><html><head><title>{title}</title></head><body><nav><a href='/'>Home</a></nav>"
        f"<main><article><p>{text}</p></article></main><footer>All rights reserved</footer></body></html>"
    )


def sitemap(*addresses, index=False):
    root, entry = ("sitemapindex", "sitemap") if index else ("urlset", "url")
    entries = "".join(f"<{entry}><loc>{address}</loc></{entry}>" for address in addresses)
    return (
        f'<?xml version="1.0"?><{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{root}>'
    )


class FakeSite(Loopback):
    def __init__(self):
        super().__init__()
        self.app.router.add_route("*", "/{path:.*}", self.answer)

    def reset(self):
        self.requests = []
        self.paths = {}

    def open_to(self, settings):
        """Empties the site and lets the page reader reach it."""
        self.reset()
        settings.OUTBOUND_PRIVATE_HOSTS = [f"127.0.0.1:{self.port}"]
        return self

    def handle(self, path, handler):
        """Answers the path with a function of the request, and returns its address."""
        self.paths[path] = handler
        return self.url + path

    def serve(self, path, body, content_type="text/html; charset=utf-8", *, status=200, headers=None):
        data = body.encode() if isinstance(body, str) else body
        headers = {"Content-Type": content_type, **(headers or {})}
        return self.handle(path, lambda request: web.Response(body=data, status=status, headers=headers))

    def redirect(self, path, location, **headers):
        return self.serve(path, "", status=302, headers={"Location": location, **headers})

    async def answer(self, request):
        self.requests.append(request)
        handler = self.paths.get(request.raw_path)
        response = handler(request) if handler else web.Response(status=404)
        return await response if inspect.isawaitable(response) else response
