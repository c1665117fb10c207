"""Runs the solver, several cases at a time."""

import json
import os
import re
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from solution import Solution

CASES = Path(__file__).resolve().parent.parent / "cases"


class RunFailed(Exception):
    """The solver refused a case or did not finish it."""


@dataclass
class Job:
    """One run of an example, with some of its keys replaced."""

    name: str
    # An example's name, or the path of any other case.
    case: str | Path
    settings: dict = field(default_factory=dict)
    # A rough guess is enough: it only keeps large runs from filling the memory together.
    gigabytes: float = 0.0
    # A tiny mesh runs on one core, which is faster than waiting for a turn on the GPU.
    is_tiny: bool = False


class Runner:
    def __init__(self, eider, device, work, jobs, gigabytes):
        self.eider, self.device, self.work, self.jobs = eider, device, work, jobs
        self.device_name = None
        self._gigabytes = self._free_gigabytes = gigabytes
        self._memory_freed = threading.Condition()

    def run(self, jobs):
        """Returns each job's solution by name. Large jobs start first, so that all end together."""
        jobs = sorted(jobs, key=lambda job: -job.gigabytes)
        cores = len(os.sched_getaffinity(0))
        # Twice a fair share keeps the cores busy while other runs start or wait for the GPU.
        threads = min(cores, max(1, 2 * cores // min(self.jobs, len(jobs))))
        with ThreadPoolExecutor(self.jobs) as pool:
            solutions = pool.map(lambda job: self._run_one(job, threads), jobs)
            return {job.name: solution for job, solution in zip(jobs, solutions)}

    def _run_one(self, job, threads):
        folder = self.work / job.name
        case = job.case if isinstance(job.case, Path) else CASES / f"{job.case}.toml"
        command = [self.eider, "run", case, "--output", folder, "--overwrite"]
        device, threads = ("cpu", 1) if job.is_tiny else (self.device, threads)
        command += ["--device", device, "--threads", str(threads)]
        for key, value in job.settings.items():
            command += ["--set", f"{key}={to_toml(value)}"]
        with self._reserve(min(job.gigabytes, self._gigabytes)):
            process = subprocess.run(command, capture_output=True, text=True, check=False)
        if process.returncode != 0:
            raise RunFailed(f"{job.name} exited with {process.returncode}:\n{process.stderr}")
        solution = Solution(folder)
        if not (job.is_tiny and self.device_name):
            self.device_name = re.sub(r"CPU \(.*", "the CPU", solution.summary["device"])
        return solution

    @contextmanager
    def _reserve(self, gigabytes):
        with self._memory_freed:
            # The slack absorbs the round-off of many reservations.
            self._memory_freed.wait_for(lambda: self._free_gigabytes >= gigabytes - 1e-6)
            self._free_gigabytes -= gigabytes
        try:
            yield
        finally:
            with self._memory_freed:
                self._free_gigabytes += gigabytes
                self._memory_freed.notify_all()


def to_toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {to_toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(to_toml, value)) + "]"
    return json.dumps(value)
