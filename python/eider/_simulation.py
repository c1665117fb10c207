"""Runs a case, to its end or some steps at a time."""

import operator
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._events import Listener, Progress, RunWarning
from ._result import Array, Result, by_cell
from ._settings import PathLike, Settings, document, overrides, refusal

if TYPE_CHECKING:
    from typing_extensions import Self

Case = PathLike | Mapping[str, object]
Device = Literal["auto", "cpu", "gpu"]
Watcher = bool | Callable[[Progress], object]
MOST_THREADS = 65535


class Simulation:
    """A case on a device, whose fields may be read and changed between steps.

    It takes the arguments of `run`, but writes nothing unless it is given an `output`. Any
    thread may use it. As a context manager, it is closed at the end of the block.
    """

    def __init__(
        self,
        case: Case,
        *,
        set: Mapping[str, object] | None = None,
        output: PathLike | None = None,
        overwrite: bool = False,
        restart: PathLike | None = None,
        device: Device = "auto",
        threads: int | None = None,
    ) -> None:
        if threads is not None and not 1 <= threads <= MOST_THREADS:
            raise refusal(f"threads cannot be {threads}", f"give a count from 1 to {MOST_THREADS}")
        self._native = _native.Simulation(
            Settings(
                path=Path() if isinstance(case, Mapping) else Path(case),
                text=document(case) if isinstance(case, Mapping) else None,
                overrides=overrides(set or {}),
                # The working folder may change before the first step.
                output=None if output is None else Path(output).absolute(),
                overwrite=overwrite,
                restart=None if restart is None else Path(restart),
                device=device,
                threads=threads,
            )
        )

    def advance(
        self, *, steps: int | None = None, time: float | None = None, progress: Watcher = True
    ) -> bool:
        """Takes so many more `steps`, or goes on to a `time`, or else to the case's end.

        It never passes that end, and returns whether it is there. Pausing after some steps
        changes no bit, but the step that lands on a time is shortened. Ctrl-C stops it between
        two steps, with a checkpoint if it has an output folder, and it may then go on.
        """
        return self._advance(steps, time, progress)

    def _advance(self, steps: int | None, time: float | None, progress: Watcher) -> bool:
        if steps is not None and time is not None:
            raise refusal("both steps and time were given", "give one, or neither for the end")
        if steps is not None and not 0 <= operator.index(steps) < 2**64:
            raise refusal(f"steps cannot be {steps}", "give a count of 0 or more")
        listener = Listener(progress)
        try:
            is_finished, is_stopped = self._native.advance(steps, time, listener)
            if is_stopped:
                listener.warning("wall_limit ended the run early")
        finally:
            listener.finish()
            for text in listener.warnings:
                warnings.warn(text, RunWarning, stacklevel=3)
        return is_finished

    def field(self, name: str) -> Array:
        """A copy of one of `field_names`, with a row for each cell.

        Vectors have three components, and `Y` has one for each of `species`.
        """
        return by_cell(self._native.field(name), self.cells)

    def set_field(self, name: str, values: ArrayLike) -> None:
        """Replaces `rho`, `velocity`, `p`, `T`, `Y` or a scalar, shaped as `field` gives it.

        A new `T` keeps the pressure, and a new `Y` keeps both. Any other keeps the rest of
        `rho`, `velocity` and `p`. Values that are not physical are refused, and change nothing.
        """
        array = np.asarray(values, dtype=np.float64)
        if array.shape[:1] != (self.cells,):
            problem = f"{name} has the shape {array.shape}, but there are {self.cells} cells"
            raise refusal(problem, "give a row for each cell")
        self._native.set_field(name, array.ravel())

    def save(self) -> None:
        """Completes the output folder now, with a checkpoint, a snapshot and the summary."""
        self._native.save()

    def close(self) -> None:
        """Frees its memory and its output folder at once. It does not `save`."""
        self._native.close()

    def __enter__(self) -> "Self":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def centres(self) -> Array:
        """The x, y and z of each cell's centroid."""
        return self._native.centres().reshape(-1, 3)

    @property
    def cells(self) -> int:
        """How many there are now."""
        return self._native.cells()

    @property
    def field_names(self) -> list[str]:
        """The names that `field` takes."""
        return self._native.field_names()

    @property
    def species(self) -> list[str]:
        """Those of a mixture."""
        return self._native.species()

    @property
    def monitors(self) -> dict[str, float]:
        """The row that the history would have for the present state."""
        return dict(self._native.monitors())

    @property
    def time(self) -> float:
        """That of the present state."""
        return self._native.time()

    @property
    def steps(self) -> int:
        """Those since the start of the case."""
        return self._native.steps()

    @property
    def converged(self) -> bool | None:
        """Whether a steady run has met its tolerance. It is None for a run in time."""
        return self._native.converged()

    @property
    def state_hash(self) -> str:
        """It is the same for two states only if all their bits are."""
        return self._native.state_hash()


def run(
    case: Case,
    *,
    set: Mapping[str, object] | None = None,
    output: PathLike | None = None,
    overwrite: bool = False,
    restart: PathLike | None = None,
    device: Device = "auto",
    threads: int | None = None,
    progress: Watcher = True,
) -> Result:
    """Runs a case as `eider run` does, and opens its output.

    Args:
        case: The path of a case file, or a dict with its tables.
        set: Replaces keys, as in `{"mesh.cells": [400]}`.
        output: The output folder. By default it is `out/<case name>`, or `out/case` for a dict.
        overwrite: Deletes an earlier run's files there, instead of moving them aside.
        restart: A checkpoint to go on from, or `"latest"` for that of the output folder.
        device: `"auto"` takes a GPU if there is one.
        threads: Those of the CPU. By default there is one for each core.
        progress: Whether to show it in a notebook or a terminal, or a function to call with each
            `Progress`. An exception in that stops the run as Ctrl-C does.

    Raises:
        CaseError: The input is wrong.
        RunError: The run failed. The folder has its last good state.
        KeyboardInterrupt: Once the run has stopped, with a checkpoint.
    """
    if output is None:
        output = Path("out", "case" if isinstance(case, Mapping) else Path(case).stem)
    folder = Path(output).absolute()
    with Simulation(
        case,
        set=set,
        output=folder,
        overwrite=overwrite,
        restart=restart,
        device=device,
        threads=threads,
    ) as simulation:
        simulation._advance(None, None, progress)
    return Result(folder)
