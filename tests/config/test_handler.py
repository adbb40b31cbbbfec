"""The ASGI handler, with views of its own."""

import pytest
from django.http import HttpResponse, StreamingHttpResponse
from django.test import Client
from django.urls import path
from django.views.decorators.csrf import csrf_exempt
from rest_framework.views import APIView

from config.server import handler
from core.bus import Bus
from core.deferred import DeferredResponse
from core.errors import Busy
from tests.people import eventually, http

happened = []


@csrf_exempt
def unavailable(request):
    happened.append(request.body)
    return HttpResponse(status=503, headers={"Retry-After": "1"})


class BusyView(APIView):
    authentication_classes = permission_classes = ()

    def post(self, request):
        happened.append(request.body)
        raise Busy


class NotingClose:
    def close(self):
        happened.append("closed")
        super().close()


class Stream(NotingClose, StreamingHttpResponse):
    pass


class Deferred(NotingClose, DeferredResponse):
    pass


async def pieces():
    happened.append("wrote")
    yield b"tea"


async def answer():
    happened.append("wrote")
    return HttpResponse(b"tea")


urlpatterns = [
    path("unavailable", unavailable),
    path("busy", BusyView.as_view()),
    path("stream", lambda request: Stream(pieces())),
    path("deferred", lambda request: Deferred(answer)),
]


@pytest.fixture(autouse=True)
def these_views(settings, monkeypatch):
    settings.ROOT_URLCONF = __name__
    monkeypatch.setattr(handler, "BUSY_RETRY_DELAYS", (0.01, 0.01, 0))
    happened.clear()


@pytest.mark.parametrize(("view", "runs"), [("unavailable", 1), ("busy", 3)])
def test_only_a_busy_request_is_replayed(server, view, runs):
    response = http.post(f"{server}/{view}", content=b"tea")

    assert response.status_code == 503 and "Retry-After" in response.headers
    assert happened == [b"tea"] * runs


@pytest.mark.parametrize("view", ["stream", "deferred"])
def test_response_is_closed_once_and_after_it_is_written(server, view):
    assert http.get(f"{server}/{view}").content == b"tea"
    assert eventually(lambda: "closed" in happened) and happened == ["wrote", "closed"]


def test_test_client_cannot_pass_on_an_unfinished_response(database):
    with pytest.raises(RuntimeError, match="never finished"):
        Client().get("/deferred")


def test_bus_without_a_loop_refuses_work():
    with pytest.raises(RuntimeError, match="no event loop"):
        Bus().soon(print)
