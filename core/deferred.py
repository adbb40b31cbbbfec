"""A response that waits for the network without holding a thread."""

from collections.abc import Awaitable, Callable

from django.http import HttpResponse


class DeferredResponse(HttpResponse):
    """A view returns it at once, and `config.server.handler` awaits `answer` on the event loop."""

    def __init__(
        self, answer: Callable[[], Awaitable[HttpResponse]], *, cancel_on_disconnect: bool = False
    ) -> None:
        super().__init__()
        self.answer = answer
        self.cancel_on_disconnect = cancel_on_disconnect
        self._started = False

    async def finish(self) -> None:
        self._started = True
        response = await self.answer()
        self.status_code = response.status_code
        self.content = response.content
        for name, value in response.items():
            self[name] = value
        self["Content-Length"] = len(self.content)

    def close(self) -> None:
        super().close()
        if not self._started:
            # Any other handler, such as Django's test client, would pass it on as an empty 200.
            raise RuntimeError("A DeferredResponse was never finished. Serve it with config.server.handler.")
