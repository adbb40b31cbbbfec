"""A scriptable Brave. An answer is a list of pages, an aiohttp response, or a function of the request."""

import inspect
import secrets

from aiohttp import web

from tests.fakes.server import Loopback

KEY = "brave-test-key"


def page(url, title=None, text="Tea is a drink made from leaves.", **fields):
    url = url if ":" in url else f"https://{url}"
    return {"url": url, "title": title or f"Title of {url.split('//')[-1]}", "description": text, **fields}


def error(status, code, **headers):
    body = {"type": "ErrorResponse", "error": {"status": status, "code": code, "detail": "Refused."}}
    return web.json_response(body, status=status, headers=headers)


class FakeBrave(Loopback):
    def __init__(self):
        super().__init__()
        self.app.router.add_post("/res/v1/web/search", self.search)

    def reset(self):
        # A new key, because the pace that a provider asks for is remembered by key.
        self.key = f"{KEY}-{secrets.token_hex(4)}"
        self.requests = []
        self.answers = []
        self.otherwise = ["a.example/tea", "b.example/tea"]

    def will(self, *answers):
        self.answers += answers

    async def search(self, request):
        body = await request.json()
        self.requests.append(body)
        if not request.headers.get("X-Subscription-Token", "").startswith(KEY):
            return error(422, "SUBSCRIPTION_TOKEN_INVALID")
        answer = self.answers.pop(0) if self.answers else self.otherwise
        answer = answer(body) if callable(answer) else answer
        answer = await answer if inspect.isawaitable(answer) else answer
        if isinstance(answer, web.StreamResponse):
            return answer
        results = [page(each) if isinstance(each, str) else each for each in answer]
        return web.json_response({"type": "search", "web": {"results": results}})
