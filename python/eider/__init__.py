"""Compressible and reacting flow and MHD, with the same bits on CPUs and NVIDIA GPUs.

`run` runs a case, `open` reads an output folder, and a `Simulation` is stepped in memory.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from ._events import Progress, RunWarning
from ._native import VERSION, CaseError, Error, RunError

if TYPE_CHECKING:
    from ._result import Result, open
    from ._simulation import Simulation, run
else:

    def __getattr__(name):
        # The command imports this package, and has no use for NumPy or its threads.
        if name not in __all__:
            raise AttributeError(f"module 'eider' has no attribute {name!r}")
        module = "._result" if name in ("Result", "open") else "._simulation"
        return getattr(import_module(module, __name__), name)

    def __dir__():
        return __all__


__version__ = VERSION
__all__ = [
    "CaseError",
    "Error",
    "Progress",
    "Result",
    "RunError",
    "RunWarning",
    "Simulation",
    "open",
    "run",
]
