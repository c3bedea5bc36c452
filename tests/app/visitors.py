"""Two ways to use a server that a test has started: plain requests, and a browser's tab."""

import json
from collections import namedtuple
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit


class Answer(namedtuple("Answer", "status headers body")):
    @property
    def text(self):
        return self.body.decode()

    @property
    def json(self):
        return json.loads(self.body)


class Client:
    """A path without a leading slash is taken from the printed address."""

    def __init__(self, server):
        self.server = server

    def get(self, path, headers=None, **query):
        return self.request("GET", path + f"?{urlencode(query)}" * bool(query), None, headers)

    def post(self, path, body=None, headers=None):
        headers = {"Content-Type": "application/json", **(headers or {})}
        return self.request("POST", path, json.dumps(body or {}), headers)

    def request(self, method, path, body=None, headers=None):
        if not path.startswith("/"):
            path = urlsplit(self.server.address).path + path
        connection = HTTPConnection("127.0.0.1", self.server.port, timeout=120)
        try:
            connection.request(method, path, body, headers or {})
            response = connection.getresponse()
            return Answer(response.status, response.headers, response.read())
        finally:
            connection.close()


class Tab:
    def __init__(self, browser, client):
        self.browser, self.client = browser, client

    def go(self, page):
        self.browser.get(self.client.server.address + page)
        return self

    def all(self, selector):
        return self.browser.find_elements("css selector", selector)

    def find(self, selector):
        """The first element that matches and is shown, once there is one."""
        return self.until(lambda: next((e for e in self.all(selector) if e.is_displayed()), None))

    def shows(self, selector, text):
        """Wait until such an element holds this text."""
        return self.until(lambda: any(text in each.text for each in self.all(selector)))

    def press(self, *keys):
        from selenium.webdriver import ActionChains

        ActionChains(self.browser).send_keys(*keys).perform()

    def until(self, condition, timeout_s=60):
        from selenium.common import StaleElementReferenceException
        from selenium.webdriver.support.wait import WebDriverWait

        wait = WebDriverWait(self.browser, timeout_s, 0.05, [StaleElementReferenceException])
        return wait.until(lambda _: condition())
