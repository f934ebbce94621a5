"""From what a user names to tables."""

import contextlib
import glob
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa

from graphstream import GraphstreamError
from graphstream_plugins.sources.files.options import MAX_FILES, Options
from graphstream_plugins.sources.files.tables.delimited import Delimited
from graphstream_plugins.sources.files.tables.frames import from_frame, from_parquet
from graphstream_plugins.sources.files.tables.table import Table
from graphstream_plugins.sources.files.tables.text import COMPRESSED, File, Pipe, Text

_PARQUET = (".parquet", ".pq")
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_TABLES = (".csv", ".tsv", ".txt", *_PARQUET, *_WORKBOOKS)
_ARCHIVES = (".zip", ".xz", ".7z", ".rar", ".tar", ".tgz", ".lz4")
_FOREIGN = (
    ".feather",
    ".arrow",
    ".orc",
    ".h5",
    ".hdf5",
    ".pkl",
    ".pickle",
    ".npy",
    ".npz",
    ".mat",
    ".dta",
    ".rds",
)


def find_inputs(spec: Any, options: Options) -> list[Any]:
    """The paths, pipes or frames that a spec stands for."""
    found = [
        item
        for part in (spec if isinstance(spec, list | tuple) else [spec])
        for item in _expand(part, options)
    ]
    if not found:
        raise GraphstreamError(
            "No table was given. Name a file, a folder, or - for standard input."
        )
    if len(found) > MAX_FILES:
        raise GraphstreamError(
            f"{len(found):,} files are past the limit of {MAX_FILES:,}. Give fewer."
        )
    if len(found) > 1 and any(isinstance(item, Pipe) for item in found):
        raise GraphstreamError(
            "A pipe cannot be joined with other tables. Give it alone, or save it to a file."
        )
    return found


def _expand(spec: Any, options: Options) -> list[Any]:
    if isinstance(spec, str) and spec == "-":
        stream = getattr(sys.stdin, "buffer", sys.stdin)
        return [Pipe("Standard input", getattr(stream, "raw", stream), options.encoding)]
    if not isinstance(spec, str | os.PathLike):
        return [Pipe("The stream", spec, options.encoding) if hasattr(type(spec), "read") else spec]
    path = Path(os.path.expanduser(spec))
    with refusing(path):
        if path.is_dir():
            files = sorted(filter(_is_table, path.iterdir()))
            labels = [
                Path(given)
                for given in (options.sectors, options.closes)
                if isinstance(given, str | os.PathLike)
            ]
            files = [file for file in files if not any(map(file.samefile, labels))]
            if not files:
                raise GraphstreamError(
                    f"The folder {path} holds no CSV, Parquet or Excel file. Name one that does."
                )
            return files
        if path.exists():
            return [
                path
                if path.is_file()
                else Pipe(str(path), path.open("rb", buffering=0), options.encoding)
            ]
    if matches := sorted(glob.glob(str(path))):
        return [Path(match) for match in matches]
    raise GraphstreamError(
        f"There is no file {spec}. Check the path; a named source is written as NAME:ARGUMENT."
    )


def would_find(spec: Any, path: Path) -> bool:
    """Whether a file at this path would be among those of a folder or a pattern."""
    if isinstance(spec, list | tuple):
        return any(would_find(part, path) for part in spec)
    if not isinstance(spec, str | os.PathLike):
        return False
    given, path = Path(spec).expanduser().resolve(), path.resolve()
    return path.parent == given and _is_table(path) if given.exists() else path.match(str(given))


def _is_table(path: Path) -> bool:
    return _ending(path) in _TABLES and path.name[0] not in ".~"


def _ending(path: Path) -> str:
    return (path.with_suffix("") if path.suffix in COMPRESSED else path).suffix.lower()


def stem(item: Any) -> str | None:
    """A file's name without its endings, which names a series that has no other name."""
    if not isinstance(item, Path):
        return None
    return (item.with_suffix("") if item.suffix in COMPRESSED else item).stem


def open_table(item: Any, options: Options) -> Table:
    """The table in a file, a pipe or a frame."""
    if isinstance(item, Pipe):
        return Delimited(item, options.separator)
    if not isinstance(item, Path):
        return from_frame(item)
    if _ending(item) in _PARQUET:
        return from_parquet(item)
    if _ending(item) in _WORKBOOKS:
        return Delimited(open_text(item, options), ",", unit="row")
    return Delimited(open_text(item, options), options.separator)


def open_text(path: Path, options: Options) -> Text:
    """A text file, or a workbook's sheet as CSV."""
    if _ending(path) in _WORKBOOKS:
        from graphstream_plugins.sources.files.tables.workbook import sheet_as_text

        return sheet_as_text(path, options.sheet)
    if path.suffix.lower() in _ARCHIVES:
        raise GraphstreamError(
            f"{path} is packed in a way that is not read. Unpack it, or use .gz, .bz2 or .zst."
        )
    if _ending(path) in _FOREIGN:
        raise GraphstreamError(
            f"{path} is in a format that is not read. Save the table as CSV, Parquet or Excel."
        )
    return File(path, options.encoding, options.follow)


@contextlib.contextmanager
def refusing(name: Any) -> Iterator[None]:
    """Turn the failure to read a file into one line."""
    try:
        yield
    except (OSError, pa.ArrowException) as error:
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0].rstrip(".")
        raise GraphstreamError(
            f"Cannot read {name}: {cause}. Check that it is whole, and readable."
        ) from None
