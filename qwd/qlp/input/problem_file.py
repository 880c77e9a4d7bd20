"""Programs stored as JSON or .npz. docs/reference/problem-files.md gives the format."""

import difflib
import io
import json
import zipfile
import zlib
from collections.abc import Collection
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InputError
from ...runtime.files import StrPath
from .data import Data, Entries, check_size
from .reading import Numbers, place, read

VERSION = 1
MAX_BYTES = 200_000_000

_NOTES = ("version", "name", "note")
_SPARSE = ("A_shape", "A_rows", "A_columns", "A_values")
_FLOAT_DIGITS = 19  # as many as programs print of a float64


def read_problem(path: StrPath) -> tuple[Entries, Numbers, Numbers]:
    """The checked A, b and C of a file."""
    path = Path(path)
    if not path.exists():
        raise FileNotFoundError(f"There is no problem file {path}.")
    try:
        if path.is_dir():
            raise InputError("this is a folder. Give a JSON or .npz file.")
        _check_bytes(path.stat().st_size)
        fields = _read_npz(path) if path.suffix.lower() == ".npz" else _read_json(path)
        data = _problem(fields)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return data.A, data.b, data.C


def _problem(fields: dict[str, Any]) -> Data:
    version = read(fields.get("version", VERSION), "version").floats
    if version.shape or version < 1 or version % 1:
        raise InputError(f"version must be a whole number such as {VERSION}.")
    if version > VERSION:
        raise InputError(
            f"the file has version {version:g}, and this qwd reads up to {VERSION}. Upgrade qwd."
        )
    sparse = "A" not in fields and any(key in fields for key in _SPARSE)
    _check_keys(fields, (*(_SPARSE if sparse else "A"), "b", "C"))
    return Data.read(_sparse_matrix(fields) if sparse else fields["A"], fields["b"], fields["C"])


def _check_keys(keys: Collection[str], required: tuple[str, ...]) -> None:
    known = {key.lower(): key for key in (*required, *_NOTES)}
    for key in keys:
        if key not in known.values():
            close = difflib.get_close_matches(key.lower().strip(), known, n=1, cutoff=0.5)
            hint = f'Did you mean "{known[close[0]]}"? ' if close else ""
            raise InputError(
                f'unknown key "{key}". {hint}The keys are {", ".join(known.values())}.'
            )
    for key in required:
        if key not in keys:
            raise InputError(f'the key "{key}" is missing. A problem needs {", ".join(required)}.')


def _sparse_matrix(fields: dict[str, Any]) -> Entries:
    shape, values = read(fields["A_shape"], "A_shape").floats, read(fields["A_values"], "A_values")
    if shape.shape != (2,) or (shape % 1).any():
        raise InputError("A_shape must be two whole numbers: rows and columns.")
    n, m = map(int, shape)
    check_size((n, m), values.floats.size)
    indices = []
    for name, size in (("A_rows", n), ("A_columns", m)):
        index = read(fields[name], name).floats
        if index.ndim != 1 or index.shape != values.floats.shape:
            raise InputError(f"{name} and A_values must be flat lists of one length.")
        if len(bad := np.flatnonzero((index < 0) | (index >= size) | (index % 1 != 0))):
            raise InputError(
                f"{name}[{bad[0]}] is {index[bad[0]]:g}. Give a whole number from 0 to {size - 1}."
            )
        indices.append(index.astype(np.intp))
    return Entries.at((n, m), indices[0], indices[1], values)


def _read_json(path: Path) -> dict[str, Any]:
    try:
        fields = json.loads(path.read_bytes(), parse_float=_decimal, object_pairs_hook=_object)
    except json.JSONDecodeError as error:
        raise InputError(
            f"not valid JSON at line {error.lineno}, column {error.colno}: {error.msg}. "
            'Put keys, fractions and quaternions in straight double quotes: "A", "1/3", "1+2i". '
            "JSON has no comments or trailing commas."
        ) from None
    except UnicodeDecodeError:
        raise InputError("not a UTF-8 text file. Save it as UTF-8 JSON, or as .npz.") from None
    except InputError:
        raise
    except (RecursionError, ValueError, ArithmeticError):
        raise InputError("a number is far too long, or lists are nested too deeply.") from None
    if not isinstance(fields, dict):
        raise InputError('expected an object such as {"A": [[1, 1]], "b": [4], "C": [2, 3]}.')
    for key in fields.keys() - {"name", "note"}:
        _refuse_booleans(fields[key], key)
    return fields


def _decimal(text: str) -> float | Decimal:
    """A float if `text` is how one prints, and otherwise every digit that was typed."""
    value = float(text)
    if repr(value) == text:
        return value
    typed = Decimal(text)
    digits = len(typed.as_tuple().digits)
    printed = digits <= _FLOAT_DIGITS and Decimal(f"{value:.{digits - 1}e}") == typed
    return value if printed else typed


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, value in pairs:
        if key in fields:
            raise InputError(f'the key "{key}" appears twice. Keep one.')
        fields[key] = value
    return fields


def _refuse_booleans(values: Any, name: str) -> None:
    for i, row in enumerate(values if isinstance(values, list) else ()):
        kinds = list(map(type, row if isinstance(row, list) else [row]))
        if bool in kinds:
            index = (i, kinds.index(bool)) if isinstance(row, list) else (i,)
            raise InputError(f"{place(name, index)} is true or false. Give a number.")


def _read_npz(path: Path) -> dict[str, Any]:
    try:
        with zipfile.ZipFile(path) as archive:
            _check_bytes(sum(member.file_size for member in archive.infolist()))
            members = [(name, archive.read(name)) for name in archive.namelist()]
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError):
        raise InputError("not a complete .npz file. Write it with numpy.savez.") from None
    return _object([_array(name.removesuffix(".npy"), stored) for name, stored in members])


def _array(key: str, stored: bytes) -> tuple[str, Any]:
    try:
        return key, np.lib.format.read_array(io.BytesIO(stored), allow_pickle=False)
    except (ValueError, MemoryError):
        raise InputError(
            f"{key} is damaged or holds Python objects, which are never unpickled. Store numbers, "
            f"fractions as text, and a sparse A as {', '.join(_SPARSE)}."
        ) from None


def _check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{size:,} bytes is above the limit of {MAX_BYTES:,}. Store A as sparse.")
