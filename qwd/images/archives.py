"""Zip archives, read in place, and what they share with tar archives and array files."""

import io
import os
import posixpath
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, BinaryIO

from ..errors import InputError
from .limits import check_expansion, check_file_count, check_file_size
from .listing import Listing, image_names

_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
_DIRECT_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_USUAL_HEADER = 256  # bytes before a member's data, which one read then covers too
_name_and_extra_lengths = struct.Struct("<26xHH").unpack_from

ReadAt = Callable[[int, int], bytes]


@contextmanager
def intact(label: str, kind: str) -> Iterator[None]:
    """Report whatever a parser raises as damage to the file."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        raise InputError(
            f"Cannot read {label} as {kind}: {str(error).rstrip('.') or 'it ends early'}. "
            "If it is truncated or damaged, copy or download it again."
        ) from error


def open_zip(file: BinaryIO, label: str) -> zipfile.ZipFile:
    with intact(label, "a zip archive"):
        # Parsing millions of entries is slow, so look at the zip64 record's count first.
        file.seek(max(0, file.seek(0, 2) - 98))
        if (record := file.read()).startswith(b"PK\x06\x06"):
            check_file_count(int.from_bytes(record[32:40], "little"), label)
        archive = zipfile.ZipFile(file)
    members = archive.infolist()
    check_file_count(len(members), label)
    check_expansion(sum(member.file_size for member in members), file.seek(0, 2), label)
    return archive


def list_zip(file: BinaryIO, label: str) -> Listing:
    archive = open_zip(file, label)
    files = [member for member in archive.infolist() if not member.filename.endswith(("/", "\\"))]
    members = {_zip_name(member): member for member in files}
    names = image_names(members, label)
    if any(members[name].flag_bits & _ENCRYPTED for name in names):
        raise InputError(f"{label} is encrypted. Unpack it with its password, and give the folder.")

    # ZipFile.read takes as long as decoding a small image, and cannot be shared between processes.
    direct = all(members[name].compress_type in _DIRECT_METHODS for name in names)
    read_at, serial = reader(file)

    def fetch(place: int) -> bytes:
        member = members[names[place]]
        check_file_size(max(member.file_size, member.compress_size))
        if direct:
            return _unpack(read_at, member)
        with archive.open(member) as stream:
            return stream.read(member.file_size)

    return archive_listing(label, names, fetch, len(files), serial or not direct)


def archive_listing(
    label: str,
    names: Sequence[str],
    fetch: Callable[[int], bytes],
    files: int,
    serial: bool,
    order: Sequence[int] = (),
) -> Listing:
    ignored = files - len(names)
    return Listing(label, names, fetch, lambda name: f"{name} in {label}", ignored, serial, order)


def reader(stream: Any) -> tuple[ReadAt, bool]:
    """A function that reads (length, offset), and whether it must stay on one thread."""
    if isinstance(stream, io.BufferedReader) and hasattr(os, "pread"):
        return partial(os.pread, stream.fileno()), False

    def read_at(length: int, offset: int) -> bytes:
        stream.seek(offset)
        return stream.read(length)

    return read_at, True


def _zip_name(member: zipfile.ZipInfo) -> str:
    name = member.filename
    if not (member.flag_bits & _UTF8_NAME or name.isascii()):
        # macOS and Linux write UTF-8 without setting the flag; Windows writes its code page.
        try:
            name = name.encode("cp437").decode()
        except UnicodeError:
            name = member.filename
    return tidy(name.replace("\\", "/"))


def tidy(name: str) -> str:
    return posixpath.normpath(name).lstrip("/")


def _unpack(read_at: ReadAt, member: zipfile.ZipInfo) -> bytes:
    record = read_at(_USUAL_HEADER + member.compress_size, member.header_offset)
    start = 30 + sum(_name_and_extra_lengths(record))
    if start > _USUAL_HEADER:
        record = read_at(start + member.compress_size, member.header_offset)
    data = record[start : start + member.compress_size]
    if member.compress_type == zipfile.ZIP_DEFLATED:
        data = zlib.decompressobj(-zlib.MAX_WBITS).decompress(data, member.file_size + 1)
    if zlib.crc32(data) != member.CRC:
        raise ValueError("its checksum in the archive is wrong")
    return data
