"""Stripe's API, hosted pages and webhooks. It refuses a parameter, key or version that it does not know."""

import asyncio
import hashlib
import hmac
import json
import secrets
import time

from aiohttp import web

from billing.models import Plan
from tests.fakes.server import Loopback
from tests.people import http

KEY, WEBHOOK_SECRET, VERSION = "sk_test_fake", "whsec_fake", "2026-12-16.endive"
DAY = 86_400
PRICES = {"price_team": "licensed", "price_business": "licensed", "price_metered": "metered"}


class Refused(Exception):
    def __init__(self, message, status=400, kind="invalid_request_error"):
        self.response = web.json_response({"error": {"type": kind, "message": message}}, status=status)


def new_id(prefix):
    return f"{prefix}_{secrets.token_hex(8)}"


def signature(body, secret=WEBHOOK_SECRET, age=0):
    at = int(time.time()) - age
    return f"t={at},v1={hmac.new(secret.encode(), f'{at}.{body}'.encode(), hashlib.sha256).hexdigest()}"


def expect(form, required, optional=()):
    if wrong := (set(required) - set(form)) | (set(form) - {*required, *optional}):
        raise Refused(f"Missing or unknown parameters: {sorted(wrong)}")


def find(objects, id):
    if id not in objects:
        raise Refused(f"No such object: '{id}'", 404)
    return objects[id]


class FakeStripe(Loopback):
    def __init__(self):
        super().__init__()
        for method, path, handler in (
            ("POST", "customers", self._create_customer),
            ("POST", "checkout/sessions", self._create_session),
            ("GET", "checkout/sessions/{id}", lambda form, id: find(self.sessions, id)),
            ("POST", "checkout/sessions/{id}/expire", self._expire_session),
            ("POST", "billing_portal/sessions", self._create_portal),
            ("GET", "subscriptions/{id}", lambda form, id: find(self.subscriptions, id)),
            ("DELETE", "subscriptions/{id}", self._cancel),
            ("GET", "prices/{id}", self._price),
        ):
            self.app.router.add_route(method, f"/v1/{path}", self._api(handler))
        self.app.router.add_route("*", "/pay/{id}", self._checkout_page)
        self.app.router.add_get("/portal/{id}", self._portal_page)

    def reset(self):
        self.customers, self.sessions, self.subscriptions, self.by_key = {}, {}, {}, {}
        # The events that have not been delivered yet, and every call of the API.
        self.events, self.calls = [], []
        self.is_down, self.delay = False, 0
        # The next answer, once it is made, waits for this threading.Event.
        self.hold_next = None

    def sell_plans(self, server, settings):
        self.reset()
        self.webhook = f"{server}/stripe/webhook/"
        settings.STRIPE_BASE_URL = self.url
        settings.STRIPE_SECRET_KEY, settings.STRIPE_WEBHOOK_SECRET = KEY, WEBHOOK_SECRET
        Plan.objects.filter(slug="team").update(stripe_price_id="price_team", shown_price="$19 a month")
        Plan.objects.filter(slug="business").update(
            stripe_price_id="price_business", shown_price="$99 a month", trial_days=14
        )
        yield self
        Plan.objects.update(stripe_price_id="", shown_price="", trial_days=None)

    # The API

    def _api(self, handler):
        async def answer(request):
            self.calls.append(f"{request.method} {request.path}")
            try:
                response = web.json_response(text=await self._once(handler, request))
            except Refused as refused:
                return refused.response
            hold, self.hold_next = self.hold_next, None
            if hold:
                await asyncio.to_thread(hold.wait)
            await asyncio.sleep(self.delay)
            return response

        return answer

    async def _once(self, handler, request):
        if self.is_down:
            raise Refused("Stripe is down.", 503, "api_error")
        if request.headers.get("Authorization") != f"Bearer {KEY}":
            raise Refused("Invalid API Key provided.", 401)
        if request.headers.get("Stripe-Version") != VERSION or request.query:
            raise Refused("Unknown version or query.")
        if request.method != "POST":
            return json.dumps(handler({}, **request.match_info))
        form, key = dict(await request.post()), request.headers["Idempotency-Key"]
        if key not in self.by_key:
            self.by_key[key] = form, json.dumps(handler(form, **request.match_info))
        if self.by_key[key][0] != form:
            raise Refused("That key was used with other parameters.", kind="idempotency_error")
        return self.by_key[key][1]

    def _create_customer(self, form):
        expect(form, [], ["description", "metadata[organization]"])
        id = new_id("cus")
        return self.customers.setdefault(id, {"id": id, "object": "customer"})

    def _create_session(self, form):
        trial = "subscription_data[trial_period_days]"
        expect(
            form,
            ["mode", "customer", "line_items[0][price]", "line_items[0][quantity]", "success_url"],
            ["cancel_url", "client_reference_id", "subscription_data[metadata][organization]", trial],
        )
        find(self.customers, form["customer"])
        find(PRICES, form["line_items[0][price]"])
        is_absolute = all(form[name].startswith("http") for name in form if name.endswith("_url"))
        if form["mode"] != "subscription" or int(form.get(trial, 1)) < 1 or not is_absolute:
            raise Refused("Invalid mode, trial or URL.")
        id = new_id("cs")
        self.sessions[id] = {
            "id": id,
            "object": "checkout.session",
            "status": "open",
            "url": f"{self.url}/pay/{id}",
            "customer": form["customer"],
            "subscription": None,
            "success_url": form["success_url"],
            "fake_terms": [form["line_items[0][price]"], int(form.get(trial, 0))],
        }
        return self.sessions[id]

    def _expire_session(self, form, id):
        expect(form, [])
        return self._close(id, "expired")

    def _close(self, id, status):
        session = find(self.sessions, id)
        if session["status"] != "open":
            raise Refused("This session is not open.")
        session.update(status=status, url=None)
        return session

    def _create_portal(self, form):
        expect(form, ["customer", "return_url"])
        url = f"{self.url}/portal/{find(self.customers, form['customer'])['id']}"
        return {"id": new_id("bps"), "object": "billing_portal.session", "url": url}

    def _cancel(self, form, id):
        if find(self.subscriptions, id)["status"] == "canceled":
            raise Refused("It is already canceled.")
        return self.change(id, status="canceled")

    def _price(self, form, id):
        return {"id": id, "object": "price", "active": True, "recurring": {"usage_type": find(PRICES, id)}}

    # Hosted pages

    async def _checkout_page(self, request):
        if request.method == "GET":
            page = "<title>Checkout</title><form method=post><button>Subscribe</button></form>"
            return web.Response(text=page, content_type="text/html")
        self.pay(request.path)
        raise web.HTTPSeeOther(self.sessions[request.match_info["id"]]["success_url"])

    async def _portal_page(self, request):
        return web.Response(text="<h1>Customer portal</h1>", content_type="text/html")

    # What happens at Stripe

    def pay(self, checkout_url):
        """Completes a Checkout session, and returns the subscription's id."""
        session = self._close(checkout_url.rpartition("/")[2], "complete")
        session["subscription"] = self.subscribe(session["customer"], *session["fake_terms"])
        self.emit("checkout.session.completed", session)
        return session["subscription"]

    def subscribe(self, customer, price, trial_days=0):
        id, now = new_id("sub"), int(time.time())
        end = now + (trial_days or 30) * DAY
        item = {"object": "subscription_item", "price": {"id": price}, "current_period_end": end}
        self.subscriptions[id] = {
            "id": id,
            "object": "subscription",
            "customer": customer,
            "status": "trialing" if trial_days else "active",
            "created": now,
            "trial_end": end if trial_days else None,
            "cancel_at": None,
            "cancel_at_period_end": False,
            "items": {"object": "list", "data": [item]},
        }
        self.emit("customer.subscription.created", self.subscriptions[id])
        return id

    def change(self, id, *, price=None, **fields):
        subscription = self.subscriptions[id]
        subscription.update(fields)
        if price:
            subscription["items"]["data"][0]["price"]["id"] = price
        kind = "deleted" if subscription["status"] == "canceled" else "updated"
        self.emit(f"customer.subscription.{kind}", subscription)
        return subscription

    def charge(self, id, *, succeeds):
        """It sends only the invoice's event, which has to be enough."""
        self.subscriptions[id]["status"] = "active" if succeeds else "past_due"
        invoice = {
            "id": new_id("in"),
            "object": "invoice",
            "customer": self.subscriptions[id]["customer"],
            "parent": {"type": "subscription_details", "subscription_details": {"subscription": id}},
        }
        self.emit("invoice.paid" if succeeds else "invoice.payment_failed", invoice)

    def emit(self, kind, about):
        event = {"id": new_id("evt"), "object": "event", "type": kind, "api_version": VERSION}
        self.events.append(json.dumps(event | {"data": {"object": about}}))

    def send(self, body, signed=None):
        """Posts one event, and returns the status."""
        headers = {"Stripe-Signature": signature(body) if signed is None else signed}
        headers["Content-Type"] = "application/json; charset=utf-8"
        return http.post(self.webhook, content=body, headers=headers).status_code

    def take_events(self):
        events, self.events = self.events, []
        return events

    def deliver(self):
        events = self.take_events()
        assert {self.send(body) for body in events} == {200}
        return events
