"""Turns Python's values into what the command line would be given."""

import json
import numbers
import os
import re
from collections.abc import KeysView, Mapping, ValuesView
from dataclasses import dataclass
from pathlib import Path

from ._native import CaseError

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class Settings:
    path: Path
    text: str | None
    overrides: list[str]
    output: Path | None
    overwrite: bool
    restart: Path | None
    device: str
    threads: int | None


def refusal(problem: str, remedy: str, place: object = None) -> CaseError:
    """An error in the form of the command's."""
    where = "" if place is None else f"\n  --> {place}"
    return CaseError(f"error: {problem}{where}\n  help: {remedy}")


def path_of(value: object, name: str, remedy: str = "give a path") -> Path:
    """A path, in which `~` is the home folder, as a shell would have it."""
    if not isinstance(value, str | os.PathLike):
        raise refusal(f"{name} cannot be {value!r}", remedy)
    return Path(os.path.expanduser(value))


def count_of(value: object, name: str, least: int, most: int, remedy: str) -> int:
    """A whole number, which may be written as 1e3."""
    if isinstance(value, numbers.Real) and least <= float(value) <= most and value % 1 == 0:
        return round(float(value))
    raise refusal(f"{name} cannot be {value!r}", remedy)


def overrides(changes: Mapping[str, object]) -> list[str]:
    if not isinstance(changes, Mapping):
        raise refusal(f"set cannot be {changes!r}", 'give a dict, as in {"time.end": 0.1}')
    return [f"{key}={_value(value, key)}" for key, value in changes.items()]


class Document:
    """A dict of tables as TOML, with a line for each of their keys."""

    def __init__(self, case: Mapping[str, object]) -> None:
        # Each line has the Python that reaches its value.
        loose: list[tuple[str, str]] = []
        tables: list[tuple[str, str]] = []
        for name, value in case.items():
            place = f"case[{_text(str(name))}]"
            entries = value if isinstance(value, list | tuple) else ()
            if isinstance(value, Mapping):
                tables += _table(f"[{_key(name)}]", value, name, place)
            elif entries and all(isinstance(entry, Mapping) for entry in entries):
                for number, entry in enumerate(entries):
                    tables += _table(f"[[{_key(name)}]]", entry, name, f"{place}[{number}]")
            else:
                loose.append((_pairs({name: value}, "")[0], place))
        self.text = "\n".join(line for line, _ in loose + tables)
        self._places = {str(number): place for number, (_, place) in enumerate(loose + tables, 1)}

    def located(self, message: str) -> str:
        """An error's text, with the dict's keys in place of a line that no one has seen."""
        line = r"(?<=--> |(?<= )and )case:(\d+)"
        return re.sub(line, lambda at: self._places.get(at[1], at[0]), message)


def _table(
    header: str, table: Mapping[object, object], name: str, place: str
) -> list[tuple[str, str]]:
    places = [f"{place}[{_text(str(key))}]" for key in table]
    return [(header, place), *zip(_pairs(table, f"{name}."), places)]


def _pairs(table: Mapping[object, object], prefix: str) -> list[str]:
    return [f"{_key(key)} = {_value(value, f'{prefix}{key}')}" for key, value in table.items()]


def _key(key: object) -> str:
    return str(key) if re.fullmatch(r"[\w-]+", str(key), re.ASCII) else _text(str(key))


def _text(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _value(value: object, name: str) -> str:
    # NumPy's arrays and numbers.
    if hasattr(value, "tolist"):
        value = value.tolist()
    match value:
        case bool():
            return str(value).lower()
        case int():
            return repr(int(value))
        case numbers.Real():
            return repr(float(value))
        case str():
            return _text(value)
        case os.PathLike():
            return _text(os.path.expanduser(value))
        case Mapping():
            return "{ " + ", ".join(_pairs(value, f"{name}.")) + " }"
        case list() | tuple() | range() | KeysView() | ValuesView():
            return "[" + ", ".join(_value(item, name) for item in value) + "]"
    if callable(value):
        remedy = 'give an expression, as in "1 + x", or an array to Simulation.set_field'
        raise refusal(f"{name} cannot be a function", remedy)
    raise refusal(
        f"{name} cannot be {value!r}",
        "give a number, a text, True or False, a list or a dict, or leave the key out",
    )
