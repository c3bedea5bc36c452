"""An operator at the desk: starts `gazelab` in a process, watches its screens and presses keys."""

import contextlib
import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
from PIL import ImageGrab

from tests.experiment.rigs import Operator

ROOT = Path(__file__).resolve().parents[2]
NO_QUESTIONS = [
    f"--answer={name}=" for name in ("age", "sex", "glasses", "driving_licence", "experience")
]
_X_KEYS = {"enter": "Return", "escape": "Escape", "backspace": "BackSpace"}


@contextlib.contextmanager
def xvfb(*sizes):
    """An X display with these monitors side by side."""
    width, height = sum(size[0] for size in sizes), max(size[1] for size in sizes)
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0"]
    with subprocess.Popen(
        [*command, f"{width}x{height}x24"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as server:
        try:
            name, left = f":{int(server.stdout.readline())}", 0
            for number, (width, height) in enumerate(sizes if len(sizes) > 1 else ()):
                place, output = f"{width}/528x{height}/297+{left}+0", "none" if number else "screen"
                monitor = ["--setmonitor", f"{'' if number else '*'}m{number}", place, output]
                subprocess.run(["xrandr", "-d", name, *monitor], check=True, capture_output=True)
                left += width
            yield name
        finally:
            server.terminate()


class Desk:
    """Iterate over it for each (`view` or `prompt`, name). Prompts are answered by the script."""

    def __init__(self, *arguments, x=None, operator=None, limit_s=240, **options):
        self.x, self.operator, self.lines = x, operator or Operator(), []
        self.environment = os.environ | {"DISPLAY": x or "", "GAZELAB_FILES_ONLY": ""}
        options = json.dumps({"window": bool(x), **options}, default=str)
        self.process = subprocess.Popen(
            [sys.executable, "-m", "tests.experiment.launch", options, *map(str, arguments)],
            cwd=ROOT,
            env=self.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        self._limit = threading.Timer(limit_s, self.process.kill)
        self._limit.daemon = True
        self._limit.start()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self._limit.cancel()
        self.process.kill()
        with contextlib.suppress(BrokenPipeError):
            self.process.__exit__(*error)

    def __iter__(self):
        for line in self.process.stdout:
            if not line.startswith("@"):
                self.lines.append(line)
                continue
            kind, name = line[1:].split()
            yield kind, name
            if kind == "prompt":
                self.press(*self.operator(name))
        self.process.wait()

    def finish(self):
        """Answer prompts until the command ends, and give its exit code."""
        for _ in self:
            pass
        return self.process.returncode

    @property
    def output(self):
        return "".join(self.lines)

    def tell(self, *words):
        with contextlib.suppress(BrokenPipeError):
            print(*words, file=self.process.stdin, flush=True)

    def press(self, *keys):
        if not self.x:
            self.tell("keys", *keys)
        elif keys:
            self.xdotool("key", *(_X_KEYS.get(key, key) for key in keys))

    def xdotool(self, *arguments):
        command = ["xdotool", *map(str, arguments)]
        return subprocess.check_output(command, env=self.environment, text=True)

    def focus_window_at(self, left_px):
        windows = self.xdotool("search", "--name", "gazelab").split()
        (window,) = (w for w in windows if f": {left_px}," in self.xdotool("getwindowgeometry", w))
        self.xdotool("mousemove", left_px + 9, 9, "windowfocus", "--sync", window)

    def screenshot(self):
        return np.asarray(ImageGrab.grab(xdisplay=self.x))
