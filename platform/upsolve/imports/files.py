"""A file or folder that was given, and what it holds: text, JSON or members. Limits live here."""

import gzip
import io
import json
import re
import zipfile
import zlib
from functools import cached_property
from pathlib import Path
from typing import IO, Any

import chardet

from upsolve.common.errors import UserError

MAX_BYTES = 2**30
MAX_MEMBERS = 100_000
_UNREADABLE = (OSError, EOFError, zlib.error, zipfile.BadZipFile, RuntimeError, ValueError)


class File:
    def __init__(self, name: str, data: bytes = b"", folder: Path | None = None) -> None:
        self.name, self.data, self._folder = name, data, folder
        self._unpacked = 0

    @classmethod
    def at(cls, path: Path) -> File:
        if path.is_dir():
            return cls(path.resolve().name, folder=path)
        try:
            with path.open("rb") as stream:
                return cls.of(path.name, stream)
        except OSError as error:
            raise UserError(f"{path} cannot be read: {error.strerror}.") from None

    @classmethod
    def of(cls, name: str, stream: IO[bytes]) -> File:
        try:
            data = stream.read(MAX_BYTES + 1)
            if data.startswith(b"\x1f\x8b") and len(data) <= MAX_BYTES:
                data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_BYTES + 1)
        except _UNREADABLE as error:
            raise UserError(f"{name} cannot be read: {error}.") from None
        _check_size(name, len(data))
        return cls(name, data)

    @cached_property
    def _zip(self) -> zipfile.ZipFile | None:
        try:
            return zipfile.ZipFile(io.BytesIO(self.data)) if self.data[:4] == b"PK\3\4" else None
        except _UNREADABLE:
            raise UserError(
                f"{self.name} is a zip or Excel file that is cut short or damaged."
            ) from None

    @cached_property
    def members(self) -> list[str]:
        """The files in a zip or folder, without links and what an operating system adds."""
        names = [name for name in self._zip.namelist() if name[-1:] != "/"] if self._zip else []
        for path in self._folder.rglob("*") if self._folder else ():
            if self._folder and path.is_file() and not path.is_symlink():
                names.append(path.relative_to(self._folder).as_posix())
            if len(names) > MAX_MEMBERS:
                break
        if len(names) > MAX_MEMBERS:
            raise UserError(f"{self.name} holds more than {MAX_MEMBERS:,} files.")
        return sorted(n for n in names if not re.search(r"(^|/)(__MACOSX|\.git/|\.DS_Store)", n))

    def member(self, name: str) -> File:
        """Only what is asked for is unpacked: a package's tests may be huge."""
        if self._folder:
            found = File.at(self._folder / name)
        else:
            assert self._zip
            _check_size(self.name, self._unpacked + self._zip.getinfo(name).file_size)
            try:
                found = File.of(name, self._zip.open(name))
            except _UNREADABLE as error:
                raise UserError(f"{self.name}: {name} cannot be unpacked: {error}.") from None
        self._unpacked += len(found.data)
        _check_size(self.name, self._unpacked)
        return found

    @cached_property
    def is_workbook(self) -> bool:
        if self._zip and {"xl/workbook.xml", "content.xml"} & set(self.members):
            _check_size(self.name, sum(info.file_size for info in self._zip.infolist()))
            return True
        return self.data.startswith(b"\xd0\xcf\x11\xe0")

    @property
    def is_text(self) -> bool:
        return not (self._folder or self._zip or self.is_workbook)

    @cached_property
    def text(self) -> str:
        encoding = chardet.detect(self.data, max_bytes=MAX_BYTES)["encoding"]
        if not encoding or "\0" in (text := self.data.decode(encoding, "replace")):
            raise UserError(f"{self.name} is not text. Save it as CSV, Excel or JSON Lines.")
        return text.removeprefix("\ufeff")

    @cached_property
    def is_json(self) -> bool:
        return self.is_text and bool(re.match(r"\s*(\{|\[\s*([{\]]|$))", self.text))

    @cached_property
    def records(self) -> dict[int, dict[str, Any]]:
        """JSON objects by line, or by place in an array. Numbers stay as written, as text."""
        if not self.is_json:
            return {}
        try:
            whole = _parse(self.text)
        except ValueError, RecursionError:
            if self.text.lstrip()[0] == "[":
                raise UserError(f"{self.name} is not whole JSON. It may be cut short.") from None
            lines = enumerate(self.text.split("\n"), 1)
            return {number: self._record(number, line) for number, line in lines if line.strip()}
        items = whole if isinstance(whole, list) else [whole]
        return {number: self._record(number, item) for number, item in enumerate(items, 1)}

    @property
    def first_record(self) -> dict[str, Any]:
        return next(iter(self.records.values()), {})

    def forget(self) -> None:
        """Frees the memory, once it has been read into tables."""
        self.__dict__ = vars(File(self.name))

    def _record(self, number: int, item: Any) -> dict[str, Any]:
        try:
            return {**(_parse(item) if isinstance(item, str) else item)}
        except ValueError, TypeError, RecursionError:
            raise UserError(
                f"{self.name}, row {number}: it is not one whole JSON object."
            ) from None


def _parse(text: str) -> Any:
    return json.loads(text, parse_float=str, parse_int=str)


def _check_size(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise UserError(f"{name} holds more than {MAX_BYTES >> 20} MB. Split it.")
