"""An independent check of a certificate. It shares no code with the solver.

By weak duality, a plan with the right marginals and potentials with f[i] + g[j] <= c[i, j] for
all pairs enclose the optimum. This module recomputes the costs and checks exactly that.
"""

import hashlib
import json
import math
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import memory as process_memory
from .errors import InputError
from .files import StrPath
from .images import PointSet, load_points
from .terminal import Progress

_NEWEST_VERSION = 1
_MOST_CERTIFICATE_BYTES = 2_000_000_000
_VECTORS = ("f", "g", "weights_x", "weights_y", "masses", "rows", "columns")
_GAP, _FEASIBILITY, _MARGINALS, _ROUNDING = 1e-9, 1e-10, 1e-11, 4e-15
_BLOCK_VALUES = 1 << 22
_WORKING_BYTES = 250_000_000


@dataclass(frozen=True)
class Verification:
    """The outcome of `verify`. It is true exactly when the certificate holds.

    `distance` and `lower_bound` are what the certificate claims, and `reason` says why it fails.
    `uniform` tells whether the weights that it was solved for are uniform.
    """

    valid: bool
    reason: str | None
    distance: float
    lower_bound: float
    n: int
    m: int
    uniform: bool

    def __bool__(self) -> bool:
        return self.valid


def verify(
    certificate: StrPath,
    x: Any = None,
    y: Any = None,
    *,
    costs: ArrayLike | None = None,
    memory: int | str | None = None,
) -> Verification:
    """Check a file from `Transport.save` against the sets `x` and `y`, or a matrix of `costs`.

    The sets are read with the options that the certificate records. `memory` bounds the process.
    """
    if (costs is None) == (x is None or y is None):
        raise InputError("verify needs either the two sets x and y, or costs=.")
    header, arrays = _read(certificate)
    source: _Matrix | _Points
    if costs is None:
        sets = load_points(x, y, **header.get("reading", {}), memory=_room_for_pixels(memory))
        source, reason = _Points(*sets), _other_sets(sets, header)
    else:
        source, reason = _Matrix(np.atleast_2d(np.asarray(costs, dtype=float))), None
    claimed: tuple[float, float] = header["distance"], header["lower_bound"]
    reason = (
        reason or _flaw_in_plan(source.shape, arrays) or _flaw_in_proof(source, *claimed, arrays)
    )
    a, b = arrays["weights_x"], arrays["weights_y"]
    uniform = all(np.allclose(w * len(w), 1, rtol=1e-12, atol=0) for w in (a, b))
    return Verification(reason is None, reason, *claimed, len(a), len(b), uniform)


def fingerprint(members: PointSet) -> str:
    """The SHA-256 of a set's values, row by row."""
    digest = hashlib.sha256()
    for part in _slices(*members.points.shape):
        digest.update(members.points[part].data)
        process_memory.release(members.points)
    return digest.hexdigest()


def _read(path: StrPath) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > _MOST_CERTIFICATE_BYTES:
                raise ValueError("it is above the limit of 2 GB")
        with np.load(path, allow_pickle=False) as file:
            header = json.loads(str(file["header"]))
            if header["format"] != "qwd-certificate":
                raise ValueError("its header names another format")
            if header["version"] > _NEWEST_VERSION:
                raise ValueError(f"it has format version {header['version']}, so upgrade qwd")
            arrays = {
                name: file[name].astype(
                    int if name in ("rows", "columns") else float, casting="safe"
                )
                for name in _VECTORS
            }
        numbers = [header["distance"], header["lower_bound"], *arrays.values()]
        if any(a.ndim != 1 for a in arrays.values()) or not all(
            np.isfinite(a).all() for a in numbers
        ):
            raise ValueError("its numbers must be finite, and its arrays flat")
        if set(header.get("reading", {})) - {"size", "value_range", "layout", "skip_unreadable"}:
            raise ValueError("it has unknown reading options")
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        KeyError,
        TypeError,
        ValueError,
        MemoryError,
    ) as error:
        raise InputError(f"{path} cannot be read as a qwd certificate: {error}") from None
    return header, arrays


def _room_for_pixels(memory: int | str | None) -> int | None:
    if memory is None:
        return None
    least = process_memory.resident() + _WORKING_BYTES
    if process_memory.parse_amount(memory) < least:
        raise InputError(f"Verifying needs about {process_memory.format_amount(least)} of memory.")
    return (process_memory.parse_amount(memory) - least) * 3 // 4


def _other_sets(sets: tuple[PointSet, ...], header: dict[str, Any]) -> str | None:
    for members, recorded in zip(sets, header.get("sha256", ()), strict=False):
        if fingerprint(members) != recorded:
            return f"{members.label} is not the set that the certificate was made for"
    return None


def _flaw_in_plan(shape: tuple[int, ...], arrays: dict[str, np.ndarray]) -> str | None:
    masses = arrays["masses"]
    sides = (("weights_x", "f", "rows"), ("weights_y", "g", "columns"))
    for count, names in zip(shape, sides, strict=True):
        weights, potentials, ends = (arrays[name] for name in names)
        if not count == len(weights) == len(potentials):
            return f"it is for a set of {len(weights):,} members, not {count:,}"
        if len(ends) != len(masses) or (masses < 0).any() or ((ends < 0) | (ends >= count)).any():
            return "the plan has a negative mass, or names a member that does not exist"
        missed = np.abs(np.bincount(ends, masses, count) - weights).sum() + abs(weights.sum() - 1)
        if missed > _MARGINALS:
            return f"the plan does not move the weights {names[0]}"
    return None


def _flaw_in_proof(
    source: "_Matrix | _Points", distance: float, lower_bound: float, arrays: dict[str, np.ndarray]
) -> str | None:
    f, g, masses = arrays["f"], arrays["g"], arrays["masses"]
    lengths = source.pairs(arrays["rows"], arrays["columns"])
    cost, size = math.fsum(masses * lengths), math.fsum(masses * np.abs(lengths))
    # Potentials round in proportion to their size, which earns no allowance beyond the costs'.
    rounding = _ROUNDING * min(np.abs(f).max() + np.abs(g).max(), source.largest)
    dual = math.fsum(masses * (f[arrays["rows"]] + g[arrays["columns"]]))
    allowed = _GAP * size + rounding
    if not abs(cost - distance) <= allowed:
        return f"the plan costs {cost!r}, not the stated {distance!r}"
    if not max(cost - dual, abs(dual - lower_bound)) <= allowed:
        return f"the potentials prove {dual!r}, but the plan costs {cost!r}"
    with Progress("Checking all pairs", len(f) * len(g)) as progress:
        for rows, columns in source.doubtful(f, g, rounding, progress):
            lengths = source.pairs(rows, columns)
            excess = f[rows] + g[columns] - lengths
            for k in np.flatnonzero(~(excess <= _FEASIBILITY * np.abs(lengths) + rounding)):
                return f"f[{rows[k]}] + g[{columns[k]}] exceeds that pair's cost by {excess[k]:.3g}"
    return None


def _slices(count: int, width: int) -> list[slice]:
    step = max(1, _BLOCK_VALUES // width)
    return [slice(start, start + step) for start in range(0, count, step)]


class _Matrix:
    def __init__(self, costs: np.ndarray) -> None:
        self.costs, self.shape, self.largest = costs, costs.shape, np.abs(costs).max()

    def pairs(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return self.costs[rows, columns]

    def doubtful(
        self, f: np.ndarray, g: np.ndarray, rounding: float, progress: Progress
    ) -> Iterator[Any]:
        for part in _slices(*self.shape):
            rows, columns = np.nonzero(~(f[part, None] + g - rounding <= self.costs[part]))
            progress.advance(self.costs[part].size)
            yield rows + part.start, columns


class _Points:
    """Costs from differences. A matrix product only screens out the pairs that are safe."""

    def __init__(self, x: PointSet, y: PointSet) -> None:
        self.x, self.y, self.shape = x.points, y.points, (len(x), len(y))
        self.depth, self.is_bytes = self.x.shape[1], self.x.dtype == np.uint8
        self.centre = np.float32(128) if self.is_bytes else np.array(self.x[0], dtype=float)
        reach = max(
            float(np.abs(self._centred(points, part, 1.0)).max())
            for points in (self.x, self.y)
            for part in _slices(*points.shape)
        )
        # Floats are scaled by a power of two, so that their squares stay in range.
        self.scale = 1.0 if self.is_bytes else 2.0 ** -max(math.frexp(reach)[1], -1000)
        self.unit = 1 / x.divisor / self.scale
        self.largest = 2 * reach * math.sqrt(self.depth) / x.divisor

    def _centred(self, points: np.ndarray, part: slice, scale: float) -> np.ndarray:
        block = points[part] - self.centre
        process_memory.release(points)
        return block if scale == 1 else block * scale

    def pairs(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        lengths = np.empty(len(rows))
        for part in _slices(len(rows), 64 * self.depth):
            steps = np.subtract(self.x[rows[part]], self.y[columns[part]], dtype=float) * self.scale
            lengths[part] = np.sqrt(np.vecdot(steps, steps)) * self.unit
            process_memory.release(self.x)
            process_memory.release(self.y)
        return lengths

    def doubtful(
        self, f: np.ndarray, g: np.ndarray, rounding: float, progress: Progress
    ) -> Iterator[Any]:
        # Float32 sums of 1,024 products of centred bytes are exact; floats get an error bound.
        width = 1024 if self.is_bytes else self.depth
        trust = 1.0 if self.is_bytes else 1 - (self.depth + 8) * 2.0**-52
        bands = [slice(start, start + width) for start in range(0, self.depth, width)]

        def squared_norms(block: np.ndarray) -> np.ndarray:
            return trust * np.sum([np.vecdot(block[:, k], block[:, k]) for k in bands], 0, float)

        for rows in _slices(len(f), max(self.depth, 2048)):
            x = self._centred(self.x, rows, self.scale)
            x_norms = squared_norms(x)
            for columns in _slices(len(g), max(self.depth, 2048)):
                y = self._centred(self.y, columns, self.scale)
                y_norms = squared_norms(y)
                excess = np.add.outer(f[rows], g[columns])
                excess -= rounding
                positive = excess > 0
                excess /= self.unit * (1 + _FEASIBILITY / 2)
                excess **= 2
                excess -= x_norms[:, None]
                excess -= y_norms
                for k in bands:
                    excess += (2 * x[:, k]) @ y[:, k].T
                i, j = np.nonzero(positive & ~(excess <= 0))
                progress.advance(excess.size)
                yield i + rows.start, j + columns.start
