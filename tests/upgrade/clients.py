"""What record.py and the tests share. It imports nothing of Citewell, so it works with any release."""

import base64

import httpx
from cryptography.hazmat.primitives.hashes import SHA1
from cryptography.hazmat.primitives.twofactor.totp import TOTP


class Browser:
    def __init__(self, server):
        self.client = httpx.Client(base_url=server, follow_redirects=True, timeout=30, trust_env=False)

    def get(self, path):
        return self.client.get(path).raise_for_status()

    def post(self, path, /, **fields):
        headers = {"X-CSRFToken": self.client.cookies["csrftoken"]}
        return self.client.post(path, data=fields, headers=headers).raise_for_status()

    def sign_in(self, email, password):
        self.get("/accounts/login/")
        self.post("/accounts/login/", login=email, password=password)
        return self

    @property
    def is_signed_in(self):
        return self.get("/account/").url.path == "/account/"


def totp_code(secret, at):
    return TOTP(base64.b32decode(secret), 6, SHA1(), 30).generate(at).decode()


def rest_answer(person, path):
    """The status and body of a GET. Of a reply's events, the last: `wait` checks that they add up to it."""
    if path.endswith("/events/"):
        return {"status": 200, "body": person.wait(path.split("/")[1])}
    response = person.request("GET", path)
    is_json = response.headers["Content-Type"].startswith("application/json")
    return {"status": response.status_code, "body": response.json() if is_json else response.text}
