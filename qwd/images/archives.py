"""Zip and tar archives, read in place."""

import posixpath
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, BinaryIO

import imagecodecs

from ..errors import InputError
from ..terminal import Progress
from .limits import check_expansion, check_file_count, check_file_size
from .listing import Fetch, Listing, image_names

if TYPE_CHECKING:
    import tarfile

_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
_name_and_extra_lengths = struct.Struct("<26xHH").unpack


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
    size = file.seek(0, 2)
    files = [member for member in archive.infolist() if not member.filename.endswith(("/", "\\"))]
    members = {_zip_name(member): member for member in files}
    names = image_names(members, label)
    if any(members[name].flag_bits & _ENCRYPTED for name in names):
        raise InputError(f"{label} is encrypted. Unpack it with its password, and give the folder.")

    def entries() -> Iterator[tuple[int, int, Fetch]]:
        # ZipFile.read takes longer than decoding a small image, and holds a lock meanwhile.
        for place, name in enumerate(names):
            member = members[name]
            try:
                check_file_size(max(member.file_size, member.compress_size))
                if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    with archive.open(member) as unpacked:
                        yield (
                            place,
                            member.file_size,
                            partial(bytes, unpacked.read(member.file_size)),
                        )
                    continue
                file.seek(member.header_offset)
                file.seek(sum(_name_and_extra_lengths(file.read(30))), 1)
                packed = file.read(min(member.compress_size, size))
                yield place, len(packed), partial(_unpack, packed, member)
            except Exception as error:
                yield place, 0, partial(_fail, error)

    return Listing(label, names, entries(), partial(_describe, label), len(files) - len(names))


def list_tar(file: BinaryIO, label: str) -> Listing | None:
    """None if the file is no tar archive."""
    import tarfile

    size = file.seek(0, 2)
    file.seek(0)
    with intact(label, "a tar archive"):
        try:
            archive = tarfile.open(fileobj=file, encoding="utf-8")  # noqa: SIM115
        except tarfile.ReadError:
            return None
        spans, count = _scan_tar(archive, size, label)
    names = image_names(spans, label)
    stream: Any = archive.fileobj

    def entries() -> Iterator[tuple[int, int, Fetch]]:
        # A compressed stream only runs forwards cheaply.
        last, data = None, b""
        for place in sorted(range(len(names)), key=lambda place: spans[names[place]] or (0, 0)):
            span = spans[names[place]]
            try:
                if span is None:
                    raise ValueError("it links to no file in the archive")
                check_file_size(span[1])
                if span != last:
                    stream.seek(span[0])
                    last, data = span, stream.read(span[1])
                yield place, len(data), partial(bytes, data)
            except ValueError as error:
                yield place, 0, partial(_fail, error)

    return Listing(label, names, entries(), partial(_describe, label), count - len(names))


def _scan_tar(
    archive: "tarfile.TarFile", size: int, label: str
) -> tuple[dict[str, tuple[int, int] | None], int]:
    """Each file's offset and length, and the number of files."""
    spans: dict[str, tuple[int, int] | None] = {}
    links, count = {}, 0
    with Progress(f"Listing {label}") as progress:
        while (member := archive.next()) is not None:
            archive.members.clear()  # type: ignore[attr-defined]
            check_expansion(member.offset_data + member.size, size, label)
            progress.advance()
            count += not member.isdir()
            check_file_count(count, label)
            name = _tidy(member.name)
            if member.isreg():
                spans[name] = member.offset_data, member.size
            elif member.islnk():
                spans[name] = spans.get(_tidy(member.linkname))
            elif member.issym():
                links[name] = _tidy(posixpath.join(posixpath.dirname(name), member.linkname))
    for name, target in links.items():
        for _ in range(40):  # as many links as the system would follow
            target = links.get(target, target)
        spans[name] = spans.get(target)

    # tarfile takes a cut or damaged header for the end of the archive, so look at what follows.
    # Reading on also makes a compressed stream verify its checksum.
    stream: Any = archive.fileobj
    if stream.tell() < archive.offset + 512 or stream.read(1 << 20).strip(b"\0"):
        raise ValueError("its list of files breaks off")
    return spans, count


def _zip_name(member: zipfile.ZipInfo) -> str:
    name = member.filename
    if not (member.flag_bits & _UTF8_NAME or name.isascii()):
        # macOS and Linux write UTF-8 without setting the flag; Windows writes its code page.
        try:
            name = name.encode("cp437").decode()
        except UnicodeError:
            name = member.filename
    return _tidy(name.replace("\\", "/"))


def _tidy(name: str) -> str:
    return posixpath.normpath(name).lstrip("/")


def _unpack(packed: bytes, member: zipfile.ZipInfo) -> bytes:
    data = packed
    if member.compress_type == zipfile.ZIP_DEFLATED and member.file_size:
        data = imagecodecs.deflate_decode(packed, raw=True, out=member.file_size)
    if zlib.crc32(data) != member.CRC:
        raise ValueError("its checksum in the archive is wrong")
    return data


def _describe(label: str, name: str) -> str:
    return f"{name} in {label}"


def _fail(error: Exception) -> bytes:
    raise error
