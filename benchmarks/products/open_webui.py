"""Open WebUI 0.12.4, offline and with its optional work off, driven as its own pages drive it."""

import asyncio
import json
import secrets
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4

import aiohttp

from benchmarks import script
from benchmarks.driver import Person, call, session
from benchmarks.server import Server

ON = """
    OFFLINE_MODE HF_HUB_OFFLINE DO_NOT_TRACK SCARF_NO_ANALYTICS ENABLE_WEB_SEARCH
    BYPASS_WEB_SEARCH_WEB_LOADER BYPASS_WEB_SEARCH_EMBEDDING_AND_RETRIEVAL BYPASS_EMBEDDING_AND_RETRIEVAL
    BYPASS_MODEL_ACCESS_CONTROL ENABLE_BASE_MODELS_CACHE ENABLE_CHAT_RESPONSE_STREAM_INPLACE_APPEND
"""
OFF = """
    ENABLE_VERSION_UPDATE_CHECK ENABLE_OLLAMA_API ANONYMIZED_TELEMETRY ENABLE_COMMUNITY_SHARING
    ENABLE_PIP_INSTALL_FRONTMATTER_REQUIREMENTS ENABLE_PERSISTENT_CONFIG ENABLE_TITLE_GENERATION
    ENABLE_TAGS_GENERATION ENABLE_FOLLOW_UP_GENERATION ENABLE_SEARCH_QUERY_GENERATION
    ENABLE_RETRIEVAL_QUERY_GENERATION ENABLE_MEMORIES ENABLE_CODE_INTERPRETER ENABLE_PLUGINS
    UVICORN_WS_PER_MESSAGE_DEFLATE ENABLE_COMPRESSION_MIDDLEWARE
"""
UNUSED_TOOLS = """
    time user_input files knowledge chats subagents memory image_generation code_interpreter notes
    channels tasks automations calendar notifications skills apps
"""
HEARTBEAT_SECONDS = 30


class Socket:
    """As much of Socket.IO as a chat needs. A packet is a type in digits, then JSON."""

    def __init__(self, websocket: aiohttp.ClientWebSocketResponse) -> None:
        self.websocket = websocket
        self.events: asyncio.Queue[dict[str, Any] | None] = asyncio.Queue()

    async def join(self, token: str) -> None:
        await self.websocket.receive_str()
        await self.websocket.send_str("40" + json.dumps({"token": token}))
        self.id = json.loads((await self.websocket.receive_str()).removeprefix("40"))["sid"]
        # Asks for an acknowledgement, so that joining is over before the timing starts.
        await self.websocket.send_str("421" + json.dumps(["user-join", {"auth": {"token": token}}]))
        while not (await self.websocket.receive_str()).startswith("431"):
            pass

    async def listen(self) -> None:
        try:
            async for message in self.websocket:
                if message.data == "2":
                    await self.websocket.send_str("3")
                elif str(message.data).startswith('42["events",'):
                    self.events.put_nowait(json.loads(message.data[2:])[1])
        finally:
            self.events.put_nowait(None)

    async def beat(self) -> None:
        while not self.websocket.closed:
            await self.websocket.send_str('42["heartbeat",{}]')
            await asyncio.sleep(HEARTBEAT_SECONDS)


class ChatPerson:
    def __init__(self, http: aiohttp.ClientSession, socket: Socket, model: dict[str, Any]) -> None:
        self.http, self.socket, self.model = http, socket, model

    async def ask(self, on_text: Callable[[str], None]) -> str:
        message_id = str(uuid4())
        chat = await call(self.http, "POST", "/api/chat/completions", self._request(message_id))
        while not self.socket.websocket.closed and (event := await self.socket.events.get()):
            kind, data = event["data"]["type"], event["data"].get("data")
            if event["message_id"] != message_id:
                continue
            if kind == "response:completion" and data["type"] == "response.output_text.delta":
                on_text(data["delta"])
            elif kind == "chat:message:error" or (kind == "chat:completion" and data.get("done")):
                return f"{chat['chat_id']}/{message_id}"
        raise ConnectionError

    def _request(self, message_id: str) -> dict[str, Any]:
        tasks = ("title_generation", "tags_generation", "follow_up_generation")
        return {
            "stream": True,
            "model": script.MODEL,
            "model_item": self.model,
            "params": {"function_calling": "native"},
            "features": {"web_search": True},
            "session_id": self.socket.id,
            "id": message_id,
            "message_ids": [{"model_id": script.MODEL, "message_id": message_id}],
            "parent_id": None,
            "user_message": {
                "id": str(uuid4()),
                "parentId": None,
                "childrenIds": [message_id],
                "role": "user",
                "content": script.QUESTION,
                "timestamp": int(time.time()),
                "models": [script.MODEL],
            },
            "background_tasks": dict.fromkeys(tasks, False),
        }

    async def is_saved(self, reply_id: str) -> bool:
        chat_id, message_id = reply_id.split("/")
        chat = await call(self.http, "GET", f"/api/v1/chats/{chat_id}")
        message = chat["chat"]["history"]["messages"].get(message_id, {})
        output = json.dumps(message.get("output"))
        expected = [json.dumps(script.ANSWER), *(result["url"] for result in script.RESULTS)]
        return bool(message.get("done")) and all(each in output for each in expected)


class OpenWebUI:
    def __init__(self, home: Path, fakes_url: str, *, python: Path, pool: int, batch: int = 1) -> None:
        self.name = "Open WebUI" if batch == 1 else f"Open WebUI, batches of {batch}"
        home.mkdir()
        env = {
            **dict.fromkeys(ON.split(), "true"),
            **dict.fromkeys(OFF.split(), "false"),
            "ENV": "prod",
            "HOME": str(home),
            "DATA_DIR": str(home),
            "WEBUI_SECRET_KEY": secrets.token_hex(32),
            "OPENAI_API_BASE_URL": f"{fakes_url}/v1",
            "OPENAI_API_KEY": "fake",
            "RAG_OPENAI_API_BASE_URL": f"{fakes_url}/v1",
            "RAG_EMBEDDING_ENGINE": "openai",
            "WEB_SEARCH_ENGINE": "searxng",
            "SEARXNG_QUERY_URL": f"{fakes_url}/search",
            "WEB_SEARCH_RESULT_COUNT": str(len(script.RESULTS)),
            "DEFAULT_MODEL_METADATA": json.dumps(
                {"builtinTools": dict.fromkeys(UNUSED_TOOLS.split(), False)}
            ),
            "DATABASE_POOL_SIZE": str(pool),
            "CHAT_RESPONSE_STREAM_DELTA_CHUNK_SIZE": str(batch),
        }
        command = [str(python.with_name("open-webui")), "serve", "--host", "127.0.0.1", "--port"]
        self.server = Server(command, env=env, cwd=home, health="/health")

    @asynccontextmanager
    async def serving(self, people: int) -> AsyncIterator[None]:
        async with self.server.running():
            admin = await self._new_account("signup", "admin")
            self.tokens = [await self._new_account("add", f"p{n}", token=admin) for n in range(people)]
            yield

    async def _new_account(self, action: str, name: str, *, token: str = "") -> str:
        account = {"name": name, "email": f"{name}@bench.example", "password": secrets.token_hex(16)}
        async with session(self.server.url, token) as http:
            return (await call(http, "POST", f"/api/v1/auths/{action}", account | {"role": "user"}))["token"]

    @asynccontextmanager
    async def person(self, index: int) -> AsyncIterator[Person]:
        async with (
            session(self.server.url, self.tokens[index]) as http,
            http.ws_connect("/ws/socket.io/?EIO=4&transport=websocket") as websocket,
        ):
            models = (await call(http, "GET", "/api/models"))["data"]
            socket = Socket(websocket)
            await socket.join(self.tokens[index])
            tasks = [asyncio.create_task(socket.listen()), asyncio.create_task(socket.beat())]
            try:
                yield ChatPerson(http, socket, next(each for each in models if each["id"] == script.MODEL))
            finally:
                for task in tasks:
                    task.cancel()
                await asyncio.gather(*tasks, return_exceptions=True)
