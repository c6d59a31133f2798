#!/usr/bin/env python3
"""Opens pages in headless Chromium, uses them as a reader would, and prints what happened as JSON.

    tests/browser/inspect_page.py plan.html --screenshot plan.png

It talks to the browser over a pair of pipes, so nothing listens on a port.
"""

import argparse
import base64
import fcntl
import json
import os
import shutil
import signal
import sys
import tempfile
from pathlib import Path
from typing import Any

Message = dict[str, Any]

FLAGS = [
    "--headless",
    "--remote-debugging-pipe",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--no-proxy-server",
    "--hide-scrollbars",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]


class Browser:
    """One tab, through the DevTools protocol."""

    def __init__(self, profile: str) -> None:
        program = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
        if program is None:
            sys.exit("There is no chromium on PATH. Install it, or name it in CHROMIUM.")
        commands, replies = os.pipe(), os.pipe()
        # Chromium reads descriptor 3 and writes 4, so its ends first move out of their way.
        ends = [fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, 10) for end in (commands[0], replies[1])]
        as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
        self.process = os.posix_spawnp(
            program,
            [program, *FLAGS, *as_root, f"--user-data-dir={profile}"],
            os.environ,
            file_actions=[
                (os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0),
                (os.POSIX_SPAWN_DUP2, 2, 1),
                (os.POSIX_SPAWN_DUP2, ends[0], 3),
                (os.POSIX_SPAWN_DUP2, ends[1], 4),
            ],
            setsid=True,
        )
        for end in (*ends, commands[0], replies[1]):
            os.close(end)
        self.commands, self.replies = os.fdopen(commands[1], "wb"), replies[0]
        self.unread = b""
        self.events: list[Message] = []
        self.session: Message = {}
        self.calls = 0

    def open_tab(self) -> None:
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")

    def close(self) -> None:
        os.killpg(self.process, signal.SIGKILL)
        os.waitpid(self.process, 0)

    def receive(self) -> Message:
        while b"\0" not in self.unread:
            more = os.read(self.replies, 1 << 20)
            if not more:
                sys.exit("Chromium ended.")
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        message: Message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def call(self, method: str, **parameters: Any) -> Message:
        self.calls += 1
        request = {"id": self.calls, "method": method, "params": parameters, **self.session}
        self.commands.write(json.dumps(request).encode() + b"\0")
        self.commands.flush()
        while (reply := self.receive()).get("id") != self.calls:
            pass
        if "error" in reply:
            sys.exit(f"{method}: {reply['error']}")
        result: Message = reply["result"]
        return result

    def evaluate(self, script: str) -> Any:
        reply = self.call("Runtime.evaluate", expression=script, returnByValue=True)
        if "exceptionDetails" in reply:
            sys.exit(json.dumps(reply["exceptionDetails"]))
        return reply["result"].get("value")

    def load(self, address: str) -> None:
        self.events.clear()
        self.call("Page.navigate", url=address)
        while not self.seen("Page.loadEventFired"):
            self.receive()

    def seen(self, method: str) -> list[Message]:
        return [event["params"] for event in self.events if event["method"] == method]

    def set_scheme(self, scheme: str) -> None:
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])


def save_pictures(browser: Browser, options: argparse.Namespace) -> None:
    if options.screenshot:
        height = options.height or browser.evaluate("document.documentElement.scrollHeight")
        clip = {"x": 0, "y": 0, "width": options.width, "height": height, "scale": 1}
        picture = browser.call("Page.captureScreenshot", clip=clip, captureBeyondViewport=True)
        options.screenshot.write_bytes(base64.b64decode(picture["data"]))
    if options.pdf:
        options.pdf.write_bytes(base64.b64decode(browser.call("Page.printToPDF")["data"]))


def inspect(browser: Browser, page: Path, options: argparse.Namespace) -> Message:
    address = page.resolve().as_uri()
    browser.set_scheme("dark" if options.dark else "light")
    browser.load(address)
    save_pictures(browser, options)
    findings: Message = browser.evaluate(Path(__file__).with_name("use_page.js").read_text())
    for scheme in ("light", "dark"):
        browser.set_scheme(scheme)
        findings[f"{scheme}_background"] = browser.evaluate("getComputedStyle(document.body).backgroundColor")
    requests = [event["request"]["url"] for event in browser.seen("Network.requestWillBeSent")]
    findings["requests"] = [url for url in requests if url != address and not url.startswith("data:")]
    findings["console"] = [
        event
        for method in ("Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded")
        for event in browser.seen(method)
    ]
    return findings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("pages", nargs="+", type=Path)
    parser.add_argument("--width", type=int, default=1200)
    parser.add_argument("--height", type=int, help="of the screenshot (default: the whole page)")
    parser.add_argument("--dark", action="store_true")
    parser.add_argument("--screenshot", type=Path, metavar="PNG", help="of the last page")
    parser.add_argument("--pdf", type=Path, help="the last page, printed")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        browser = Browser(profile)
        try:
            browser.open_tab()
            browser.call(
                "Emulation.setDeviceMetricsOverride", width=options.width, height=800, deviceScaleFactor=1, mobile=False
            )
            print(json.dumps([inspect(browser, page, options) for page in options.pages], indent=1))
        finally:
            browser.close()


if __name__ == "__main__":
    main()
