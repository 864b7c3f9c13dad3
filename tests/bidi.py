"""The little of WebDriver BiDi that the Firefox tests need. Playwright cannot drive the Firefox that Debian ships."""

import itertools
import json
import time
from typing import Any

from websocket import WebSocket


class Session:
    def __init__(self, connection: WebSocket) -> None:
        self._connection, self._ids = connection, itertools.count()
        self.send("session.new", capabilities={"alwaysMatch": {"unhandledPromptBehavior": "accept"}})

    def send(self, method: str, **params: Any) -> Any:
        self._connection.send(json.dumps({"id": next(self._ids), "method": method, "params": params}))
        reply = json.loads(self._connection.recv())  # Nothing is subscribed to, so no event comes between.
        if reply["type"] == "error":
            raise RuntimeError(f"{method}: {reply['error']}: {reply['message']}")
        return reply["result"]

    def new_tab(self) -> "Tab":
        return Tab(self, self.send("browsingContext.create", type="tab")["context"])


class Tab:
    """Selectors are CSS, and expressions are JavaScript whose value JSON can hold."""

    def __init__(self, session: Session, context: str) -> None:
        self._session, self._context = session, context

    def goto(self, address: str) -> None:
        self._send("browsingContext.navigate", url=address, wait="complete")

    def close(self) -> None:
        self._send("browsingContext.close")

    def evaluate(self, expression: str) -> Any:
        result = self._session.send(
            "script.evaluate",
            expression=f"(async () => JSON.stringify(await ({expression})) ?? 'null')()",
            target={"context": self._context},
            awaitPromise=True,
        )
        if result["type"] == "exception":
            raise RuntimeError(f"{expression}: {result['exceptionDetails']['text']}")
        return json.loads(result["result"]["value"])

    def wait_for(self, expression: str, seconds: float = 60) -> Any:
        """The value of `expression`, once it is truthy."""
        deadline = time.monotonic() + seconds
        while not (value := self.evaluate(expression)):
            if time.monotonic() > deadline:
                raise TimeoutError(f"Still {value!r} after {seconds} s: {expression}")
            time.sleep(0.1)
        return value

    def click(self, selector: str) -> None:
        self.evaluate(f"document.querySelector({json.dumps(selector)}).click()")

    def fill(self, selector: str, text: str) -> None:
        """Replace the text of a field or an editor, as pasting would."""
        self._send("browsingContext.activate")
        self.evaluate(f"document.querySelector({json.dumps(selector)}).focus()")
        self.evaluate("document.execCommand('selectAll')")
        self.evaluate(f"document.execCommand('insertText', false, {json.dumps(text)})")

    def _send(self, method: str, **params: Any) -> Any:
        return self._session.send(method, context=self._context, **params)
