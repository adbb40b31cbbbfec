"""Pages' forms, filled in and sent as a browser does, through the running server."""

import httpx
import lxml.html


class Tab:
    """One page as it was loaded. Its forms can be sent later, and more than once."""

    def __init__(self, browser, path="", response=None):
        self.browser, self.response = browser, response or browser.get(path, follow_redirects=True)
        self.page = lxml.html.fromstring(self.response.text or "<p>")

    @property
    def forms(self):
        posting = (form for form in self.page.forms if form.method == "POST" or form.get("hx-post"))
        return [Form(self, form) for form in posting]

    def form(self, field="", *, action=""):
        return next(each for each in self.forms if field in ("", *each.names) and action in each.action)


class Form:
    def __init__(self, tab, element):
        self.browser, self.element = tab.browser, element
        self.action = element.get("hx-post") or element.get("action") or tab.response.url.raw_path.decode()
        self.values = {}
        for name, value in element.form_values():
            self.values.setdefault(name, []).append(value.removeprefix("\n"))

    @property
    def names(self):
        return [field.get("name") for field in self.element.xpath(".//*[@name]")]

    def send(self, **changes):
        headers = {"HX-Request": "true"} if self.element.get("hx-post") else {}
        return self.browser.post(self.action, data=self.values | changes, headers=headers)

    def submit(self, **changes):
        """Returns the page that it leads to."""
        response = self.send(**changes)
        return (
            self.browser.get(response.headers["Location"], follow_redirects=True)
            if response.is_redirect
            else response
        )


def browser_of(person):
    browser = httpx.Client(base_url=person.server, trust_env=False, timeout=30, verify=False)
    browser.cookies.set("sessionid", person.pages().cookies["sessionid"].value)
    return browser
