import asyncio
import threading

from aiohttp import web


class Loopback:
    """An aiohttp application on a free loopback port, in a thread of its own."""

    def __init__(self):
        self.app = web.Application(client_max_size=64 * 2**20)
        self.loop = asyncio.new_event_loop()
        self.reset()

    def reset(self):
        pass

    def start(self):
        threading.Thread(target=self.loop.run_forever, daemon=True).start()
        self.port = asyncio.run_coroutine_threadsafe(self._listen(), self.loop).result()
        self.url = f"http://127.0.0.1:{self.port}"
        return self

    async def _listen(self):
        runner = web.AppRunner(self.app, access_log=None, handler_cancellation=True)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0, backlog=512).start()
        return runner.addresses[0][1]
