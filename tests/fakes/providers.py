"""Tavily, OpenAI and SearXNG, scripted like the fake Brave and with the same pages."""

from aiohttp import web

from tests.fakes.brave import FakeBrave, page

KEY = "provider-test-key"


class FakeProvider(FakeBrave):
    path = ""

    def __init__(self):
        super().__init__()
        self.app.router.add_post(self.path, self.respond)

    async def respond(self, request):
        body = await self.read(request)
        self.requests.append(body)
        if (refusal := self.refusal(request, body)) is not None:
            return refusal
        answer = self.answers.pop(0) if self.answers else self.otherwise
        if isinstance(answer, web.StreamResponse):
            return answer
        return web.json_response(self.found([page(p) if isinstance(p, str) else p for p in answer]))

    async def read(self, request):
        return await request.json()


def has_key(request):
    return request.headers.get("Authorization", "").startswith(f"Bearer {KEY}")


def results(pages):
    return [{"url": each["url"], "title": each["title"], "content": each["description"]} for each in pages]


class FakeTavily(FakeProvider):
    path = "/search"

    def refusal(self, request, body):
        if not has_key(request):
            return tavily_error(401)
        if len(body["query"]) > 400 or body["max_results"] > 20 or len(body.get("include_domains", [])) > 300:
            return tavily_error(400)
        return None

    def found(self, pages):
        return {"answer": None, "results": results(pages)}


def tavily_error(status):
    return web.json_response({"detail": {"error": "Refused."}}, status=status)


class FakeOpenAI(FakeProvider):
    path = "/responses"

    def refusal(self, request, body):
        if not has_key(request):
            return openai_error(401, "invalid_api_key")
        if len(body["tools"][0].get("filters", {}).get("allowed_domains", [])) > 100:
            return openai_error(400, "invalid_value")
        return None

    def found(self, pages):
        lines = [["- ", each["description"], " (", each, ")\n"] for each in pages]
        return prose("Here is what I found.\n", *(part for line in lines for part in line))


def prose(*parts):
    """OpenAI's answer. A part is text, or a page, which becomes a cited link."""
    text, notes = "", []
    for part in parts:
        if isinstance(part, dict):
            url = f"{part['url']}?utm_source=openai"
            link = f"[link]({url})"
            span = {"start_index": len(text), "end_index": len(text) + len(link)}
            notes.append({"type": "url_citation", "url": url, "title": part["title"], **span})
            part = link
        text += part
    message = {"type": "message", "content": [{"type": "output_text", "text": text, "annotations": notes}]}
    return {"status": "completed", "output": [{"type": "web_search_call", "status": "completed"}, message]}


def openai_error(status, code):
    return web.json_response({"error": {"message": "Refused.", "code": code}}, status=status)


class FakeSearXNG(FakeProvider):
    path = "/search"

    async def read(self, request):
        return dict(await request.post())

    def refusal(self, request, body):
        if body.get("format") != "json":
            return web.Response(text="<html>Results</html>", content_type="text/html")
        if any(word.startswith("!!") for word in body["q"].split()):
            return web.Response(status=302, headers={"Location": f"{self.url}/elsewhere"})
        return None

    def found(self, pages):
        return {"results": results(pages), "unresponsive_engines": []}
