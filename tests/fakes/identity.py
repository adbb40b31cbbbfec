"""An OpenID Connect provider that signs in whoever `claims` describes, and checks the secret and PKCE."""

import base64
import hashlib
import secrets
import time

import jwt
from aiohttp import web
from cryptography.hazmat.primitives.asymmetric import rsa
from yarl import URL

from tests.fakes.server import Loopback

CLIENT_ID, CLIENT_SECRET = "citewell", "identity-test-secret"


class FakeIdentity(Loopback):
    def __init__(self):
        super().__init__()
        self.key = rsa.generate_private_key(65537, 2048)
        self.app.router.add_get("/.well-known/openid-configuration", self.describe)
        self.app.router.add_get("/authorize", self.authorize)
        self.app.router.add_post("/token", self.token)
        self.app.router.add_get("/userinfo", self.userinfo)

    def reset(self):
        self.claims, self.challenges, self.is_down = {}, {}, False

    async def describe(self, request):
        if self.is_down:
            raise web.HTTPServiceUnavailable
        paths = {"authorization": "authorize", "token": "token", "userinfo": "userinfo"}
        endpoints = {f"{name}_endpoint": f"{self.url}/{path}" for name, path in paths.items()}
        return web.json_response({"issuer": self.url, "jwks_uri": f"{self.url}/keys", **endpoints})

    async def authorize(self, request):
        code = secrets.token_hex()
        self.challenges[code] = request.query["code_challenge"]
        raise web.HTTPFound(
            URL(request.query["redirect_uri"]) % {"code": code, "state": request.query["state"]}
        )

    async def token(self, request):
        form = await request.post()
        proof = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest())
        if (form["client_secret"], proof.decode().rstrip("=")) != (
            CLIENT_SECRET,
            self.challenges.pop(form["code"]),
        ):
            return web.json_response({"error": "invalid_grant"}, status=400)
        now = int(time.time())
        claims = {"iss": self.url, "aud": CLIENT_ID, "iat": now, "exp": now + 60, **self.claims}
        id_token = jwt.encode(claims, self.key, "RS256")
        return web.json_response({"access_token": "access", "token_type": "Bearer", "id_token": id_token})

    async def userinfo(self, request):
        return web.json_response(self.claims)
