"""Who is answered at all, and what a browser may do with the answer.

The secret is the first part of every path. A cookie would not do, because a browser sends it to
every port of the same host, and so to any other local program's page.
"""

import secrets
from collections.abc import Callable, Iterable
from typing import Any

from werkzeug import Request, Response
from werkzeug.utils import redirect

Wsgi = Callable[[dict[str, Any], Callable[..., Any]], Iterable[bytes]]
LOOPBACK = "127.0.0.1"
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "Content-Security-Policy": POLICY,
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    # Participants' data stays out of the browser's cache, where a withdrawal cannot reach it.
    "Cache-Control": "no-store",
}


class Guard:
    """Lets through only what the pages of this server ask, and those who know its secret."""

    def __init__(self, app: Wsgi) -> None:
        self.secret = secrets.token_urlsafe(18)
        self._app = app
        self._tickets: list[str] = []

    def ticket(self) -> str:
        """A path that leads to the secret once. Other accounts can read a browser's arguments."""
        self._tickets.append(ticket := secrets.token_urlsafe(18))
        return ticket

    def __call__(self, environ: dict[str, Any], start: Callable[..., Any]) -> Iterable[bytes]:
        def start_guarded(status: str, headers: list[tuple[str, str]], *error: Any) -> Any:
            given = {name.lower() for name, _ in headers}
            added = [each for each in _HEADERS.items() if each[0].lower() not in given]
            return start(status, [*headers, *added], *error)

        return self._answerer(environ)(environ, start_guarded)

    def _answerer(self, environ: dict[str, Any]) -> Wsgi:
        headers, port = Request(environ).headers, environ["SERVER_PORT"]
        hosts = [name + f":{port}" * (port != "80") for name in (LOOPBACK, "localhost")]
        if (host := headers.get("Host", "").lower()) not in hosts:
            return _refusal(f"gazelab answers only as {hosts[0]}.")
        if headers.get("Origin", f"http://{host}") != f"http://{host}":
            return _refusal("gazelab answers only its own pages.")
        first, slash, rest = environ["PATH_INFO"].removeprefix("/").partition("/")
        if _same(first, self.secret) and slash:
            environ.update(SCRIPT_NAME=f"/{first}", PATH_INFO=f"/{rest}")
            return self._app
        if _same(first, self.secret) or self._redeems(first):
            return redirect(f"/{self.secret}/")
        return _refusal(
            "This address is incomplete or out of date. Use the whole address that gazelab open "
            "printed. It is a new one each time."
        )

    def _redeems(self, word: str) -> bool:
        if not any(_same(word, ticket) for ticket in self._tickets):
            return False
        self._tickets.remove(word)
        return True


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(), secret.encode())


def _refusal(reason: str) -> Response:
    return Response(f"{reason}\n", 403, mimetype="text/plain")
