"""What a run says as it goes: progress, notes and warnings."""

import logging
import math
import sys
from collections.abc import Callable
from dataclasses import dataclass
from time import monotonic
from typing import Any

# The seconds before progress is first shown, and then between two showings.
DELAY, INTERVAL = 0.5, 0.2
BAR_WIDTH = 20


class RunWarning(UserWarning):
    """A reason to doubt a case or its result."""


@dataclass(frozen=True)
class Progress:
    """How far a run has come.

    `residual` is that of a steady run. `share_done` is the share of the case's `end` or `steps`.
    """

    step: int
    time: float
    dt: float
    residual: float | None
    share_done: float

    def __str__(self) -> str:
        if self.residual is not None:
            return f"step {self.step}, residual {self.residual:.2e}"
        share = min(self.share_done, 1.0) if math.isfinite(self.share_done) else 1.0
        bar = "█" * round(BAR_WIDTH * share)
        return f"{bar:·<{BAR_WIDTH}} {share:4.0%}  step {self.step}, t = {self.time:.6g}"


class Listener:
    """Hears the events of one call. Warnings are kept, to be issued at the caller's line."""

    def __init__(self, progress: bool | Callable[[Progress], object]) -> None:
        self.warnings: list[str] = []
        self._choice = progress
        self._latest: Progress | None = None
        self._due = monotonic() + DELAY
        self._is_shown = False
        self._cell: Any = None

    def progress(
        self, step: int, time: float, dt: float, residual: float | None, share_done: float
    ) -> None:
        self._latest = Progress(step, time, dt, residual, share_done)
        if callable(self._choice):
            self._choice(self._latest)
        elif self._choice and monotonic() >= self._due:
            self._due, self._is_shown = monotonic() + INTERVAL, True
            self._show("")

    def note(self, text: str) -> None:
        logging.getLogger("eider").info("%s", text)

    def warning(self, text: str) -> None:
        self.warnings.append(text)

    def finish(self) -> None:
        if self._is_shown:
            self._show("\n")

    def _show(self, end: str) -> None:
        ipython = sys.modules.get("IPython")
        if ipython and hasattr(ipython.get_ipython(), "kernel"):
            content = {"text/plain": str(self._latest)}
            if self._cell is None:
                self._cell = ipython.display.display(content, raw=True, display_id=True)
            else:
                self._cell.update(content, raw=True)
        elif sys.stderr and sys.stderr.isatty():
            print(f"\r{self._latest}\x1b[K", end=end, file=sys.stderr, flush=True)
