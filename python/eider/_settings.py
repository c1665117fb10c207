"""Turns Python's values into what the command line would be given."""

import json
import os
import re
from collections.abc import Mapping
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


def overrides(changes: Mapping[str, object]) -> list[str]:
    return [f"{key}={_value(value, key)}" for key, value in changes.items()]


def document(case: Mapping[str, object]) -> str:
    """A case as TOML, with a line for each key of a table."""
    loose, tables = [], []
    for name, value in case.items():
        if isinstance(value, Mapping):
            tables += [f"[{_key(name)}]", *_pairs(value, f"{name}.")]
        else:
            loose += _pairs({name: value}, "")
    return "\n".join(loose + tables)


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
        case int() | float():
            return repr(value)
        case str() | os.PathLike():
            return _text(os.fspath(value))
        case Mapping():
            return "{ " + ", ".join(_pairs(value, f"{name}.")) + " }"
        case list() | tuple() | range():
            return "[" + ", ".join(_value(item, name) for item in value) + "]"
    raise refusal(
        f"{name} cannot be {value!r}",
        "give a number, a text, True or False, a list or a dict, or leave the key out",
    )
