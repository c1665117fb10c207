"""Runs a case, to its end or some steps at a time."""

import os
import signal
import threading
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._events import Listener, Progress, RunWarning
from ._lattice import Array
from ._result import Result, by_cell
from ._settings import Document, PathLike, Settings, count_of, overrides, path_of, refusal

if TYPE_CHECKING:
    from typing_extensions import Self

Case = PathLike | Mapping[str, object]
Device = Literal["auto", "cpu", "gpu"]
Watcher = bool | Callable[[Progress], object]
MOST_THREADS, MOST_STEPS = 65535, 2**63
CASE_REMEDY = "give the path of a case file, or a dict with its tables"


class Simulation:
    """A case on a device, whose fields may be read and changed between steps.

    It takes the arguments of `run`, but writes nothing unless it is given an `output`. Any
    thread may use it, but a call waits for the one before. As a context manager, it is closed
    at the end of the block.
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
        if threads is not None:
            remedy = f"give a count from 1 to {MOST_THREADS}"
            threads = count_of(threads, "threads", 1, MOST_THREADS, remedy)
        if restart is not None:
            restart = path_of(restart, "restart", 'give "latest", or the path of a checkpoint')
        document = Document(case) if isinstance(case, Mapping) else None
        settings = Settings(
            path=Path() if document else path_of(case, "case", CASE_REMEDY),
            text=document.text if document else None,
            overrides=overrides(set or {}),
            # The working folder may change before the first step.
            output=None if output is None else path_of(output, "output").absolute(),
            overwrite=bool(overwrite),
            restart=restart,
            device=str(device),
            threads=threads,
        )
        try:
            self._native = _native.Simulation(settings)
        except _native.Error as error:
            if document:
                error.args = (document.located(str(error)),)
            raise
        self._has_output, self._is_unsaved = output is not None, False
        self._process = os.getpid()
        # The threads that are within `advance`.
        self._advancing: list[int] = []

    @property
    def _engine(self) -> _native.Simulation:
        if os.getpid() != self._process:
            problem = "the simulation belongs to the process that this one was forked from"
            raise refusal(problem, "make each simulation in the process that uses it")
        # The steps go on during a callback, so it would be answered only after the last.
        if threading.get_ident() in self._advancing:
            raise refusal(
                "a `progress` function cannot use the simulation, which is taking steps",
                "call advance(steps=...) in a loop, and use it between the calls",
            )
        return self._native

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
        if steps is not None:
            steps = count_of(steps, "steps", 0, MOST_STEPS, "give a count of 0 or more")
        engine, listener = self._engine, Listener(progress)
        # Python itself raises it in the main thread, and a program may have another use for it.
        raises_ctrl_c = (
            threading.current_thread() is not threading.main_thread()
            and signal.getsignal(signal.SIGINT) is signal.default_int_handler
        )
        self._advancing.append(threading.get_ident())
        try:
            is_finished, is_stopped = engine.advance(
                steps, time, listener, raises_ctrl_c, self._has_output
            )
            self._is_unsaved = not (is_finished or is_stopped)
            if is_stopped:
                listener.warning("wall_limit ended the run early")
        except _native.RunError:
            # The folder has the last good state, and its summary says why.
            self._is_unsaved = False
            raise
        finally:
            self._advancing.remove(threading.get_ident())
            listener.finish()
            for text in listener.warnings:
                warnings.warn(text, RunWarning, stacklevel=3)
        return is_finished

    def field(self, name: str) -> Array:
        """A copy of one of `field_names`, with a row for each cell.

        Vectors have three components, and `Y` has one for each of `species`.
        """
        return by_cell(self._engine.field(name), self.cells)

    def set_field(self, name: str, values: ArrayLike) -> None:
        """Replaces `rho`, `velocity`, `p`, `T`, `Y` or a scalar, shaped as `field` gives it.

        One number, or one row of `velocity` or `Y`, stands for every cell. Components of the
        velocity that are left out are 0, and each row of `Y` is scaled to a sum of 1.

        A new `T` keeps the pressure, and a new `Y` keeps both. Any other keeps the rest of
        `rho`, `velocity` and `p`. Values that are not physical are refused, and change nothing.
        """
        try:
            # A masked value is not a number, whatever lies under the mask.
            array = np.ma.filled(np.ma.asarray(values, dtype=np.float64), np.nan)
        except (TypeError, ValueError) as error:
            remedy = "give a number, or an array shaped as `field` gives it"
            raise refusal(f"the values of {name} are not numbers: {error}", remedy) from None
        cells, shape = self.cells, array.shape
        width = {"velocity": 3, "Y": len(self.species)}.get(name, 0)
        if array.ndim == 0 or (array.ndim == 1 and 0 < len(array) <= width):
            array = np.broadcast_to(array, (cells, *shape))
        if len(array) != cells:
            problem = f"{name} has the shape {shape}, but there are {cells} cells"
            raise refusal(problem, "give a row for each cell, with x fastest in a box")
        array = array.reshape(cells, -1)
        if name == "velocity" and 0 < array.shape[1] < width:
            array = np.pad(array, [(0, 0), (0, width - array.shape[1])])
        if width and array.shape[1] != width:
            problem = f"{name} has the shape {shape}, but {width} components"
            raise refusal(problem, "give a column for each")
        self._engine.set_field(name, array.ravel())
        self._is_unsaved = True

    def save(self) -> None:
        """Completes the output folder now, with a checkpoint, a snapshot and the summary."""
        if not self._has_output:
            raise refusal("there is no output folder to save in", "give the simulation an `output`")
        self._engine.save()
        self._is_unsaved = False

    def close(self) -> None:
        """Saves what its output folder lacks, if it has one, and frees that and its memory."""
        engine = self._engine
        try:
            if self._has_output and self._is_unsaved:
                engine.save()
        finally:
            self._is_unsaved = False
            engine.close()

    def __enter__(self) -> "Self":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def centres(self) -> Array:
        """The x, y and z of each cell's centroid."""
        return self._engine.centres().reshape(-1, 3)

    @property
    def cells(self) -> int:
        """How many there are now."""
        return self._engine.cells()

    @property
    def field_names(self) -> list[str]:
        """The names that `field` takes."""
        return self._engine.field_names()

    @property
    def species(self) -> list[str]:
        """Those of a mixture."""
        return self._engine.species()

    @property
    def monitors(self) -> dict[str, float]:
        """The row that the history would have for the present state."""
        return dict(self._engine.monitors())

    @property
    def time(self) -> float:
        """That of the present state."""
        return self._engine.time()

    @property
    def steps(self) -> int:
        """Those since the start of the case."""
        return self._engine.steps()

    @property
    def converged(self) -> bool | None:
        """Whether a steady run has met its tolerance. It is None for a run in time."""
        return self._engine.converged()

    @property
    def state_hash(self) -> str:
        """It is the same for two states only if all their bits are."""
        return self._engine.state_hash()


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
        set: Replaces keys, as in `{"mesh.cells": [400]}`. A dict replaces a whole table.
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
        name = "case" if isinstance(case, Mapping) else path_of(case, "case", CASE_REMEDY).stem
        output = Path("out", name)
    folder = path_of(output, "output").absolute()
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
        # No other run can take the folder until the simulation is closed.
        return Result(folder)
