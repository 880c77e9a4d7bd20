"""How much memory a job may take, and how much this process holds."""

import mmap
import re
from pathlib import Path

import numpy as np

from .errors import InputError

_AMOUNT = re.compile(r"\s*(\d+(?:\.\d*)?|\.\d+)\s*(?:([kmgt])(i?))?b?\s*", re.IGNORECASE)
_CGROUP_FILES = (  # limit, use and statistics of a container: cgroup v2, then v1
    ("", "memory.max", "memory.current", "inactive_file"),
    ("memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
)


def parse_amount(amount: int | float | str) -> int:
    """Bytes in a number or in text.

    >>> parse_amount("1.5GB"), parse_amount("2 MiB")
    (1500000000, 2097152)
    """
    match = _AMOUNT.fullmatch(f"{amount:.0f}" if isinstance(amount, float) else str(amount))
    if not match:
        raise InputError(
            f"memory must be bytes or an amount such as 2GB or 512MiB, not {amount!r}."
        )
    number, prefix, binary = match.groups()
    power = "kmgt".index(prefix.lower()) + 1 if prefix else 0
    return int(float(number) * (1024 if binary else 1000) ** power)


def format_amount(size: float) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e10 else f"{-(-size // 1e6):.0f} MB"


def available() -> int:
    """Bytes that this process can still take, within its container's limit and its own."""
    import psutil

    return min([psutil.virtual_memory().available, *_container_room(), *_own_room()])


def require_address_space(size: int, job: str) -> None:
    """Under a tight `ulimit`, LLVM ends the process and OpenBLAS hangs, rather than raise."""
    if (room := min(_own_room(), default=size)) < size:
        raise MemoryError(f"{job} maps {format_amount(size)}; ulimit leaves {format_amount(room)}")


def resident() -> int:
    """Bytes that this process holds now."""
    import psutil

    return psutil.Process().memory_info().rss


def mapping(array: np.ndarray) -> mmap.mmap | None:
    """The file map behind an array, unless it is copy-on-write and so may hold edits."""
    while isinstance(array.base, np.ndarray):
        array = array.base
    shared = isinstance(array, np.memmap) and array.mode != "c"
    return array.base if shared and isinstance(array.base, mmap.mmap) else None


def release(array: np.ndarray) -> None:
    """Drop the pages of a memory-mapped array from this process; they return when next read."""
    pages = mapping(array)
    if pages is not None and hasattr(mmap, "MADV_DONTNEED"):
        pages.madvise(mmap.MADV_DONTNEED)


def _own_room() -> list[int]:
    """Room under `ulimit -v` and `ulimit -d`, which count what is mapped, not what is touched."""
    import psutil

    if not psutil.LINUX:
        return []
    process = psutil.Process()
    usage = process.memory_info()
    limits = (process.rlimit(kind)[0] for kind in (psutil.RLIMIT_AS, psutil.RLIMIT_DATA))
    used = usage.vms, usage.data
    return [limit - held for limit, held in zip(limits, used, strict=True) if limit >= 0]


def _container_room(
    root: Path = Path("/sys/fs/cgroup"), membership: Path = Path("/proc/self/cgroup")
) -> list[int]:
    """Room under the limit of each control group that holds this process."""
    if not membership.exists():
        return []
    groups = {
        Path(line.split(":", 2)[2].lstrip("/")) for line in membership.read_text().splitlines()
    }
    groups |= {parent for group in groups for parent in group.parents}
    room = []
    for group in groups:
        for controller, limit, used, reclaimable in _CGROUP_FILES:
            folder = root / controller / group
            if not (folder / limit).exists() or "max" in (folder / limit).read_text():
                continue
            statistics = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
            held = int((folder / used).read_text()) - int(statistics.get(reclaimable, 0))
            room.append(int((folder / limit).read_text()) - held)
    return room
