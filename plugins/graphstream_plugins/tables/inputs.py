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
from graphstream.errors import writable
from graphstream_plugins.tables.delimited import Delimited
from graphstream_plugins.tables.frames import from_frame, from_parquet
from graphstream_plugins.tables.options import MAX_FILES, Options
from graphstream_plugins.tables.pipe import Pipe
from graphstream_plugins.tables.table import Table
from graphstream_plugins.tables.text import COMPRESSED, File, Text

PLAIN_TEXT = (".csv", ".tsv", ".txt")
_PARQUET = (".parquet", ".pq")
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_TABLES = (*PLAIN_TEXT, *_PARQUET, *_WORKBOOKS)
# These are refused by name, which says more than the failure to read them as text would.
_ARCHIVES = (".zip", ".xz", ".7z", ".rar", ".tar", ".tgz", ".lz4")
_COLUMN_STORES = (".feather", ".arrow", ".orc", ".h5", ".hdf5")
_SAVED_OBJECTS = (".pkl", ".pickle", ".npy", ".npz", ".mat", ".dta", ".rds")


def find_inputs(spec: Any, options: Options) -> list[Any]:
    """The paths, pipes or frames that a spec stands for."""
    parts = spec if isinstance(spec, list | tuple) else [spec]
    found = [item for part in parts for item in _expand(part, options)]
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
        buffered = getattr(sys.stdin, "buffer", sys.stdin)
        unbuffered = getattr(buffered, "raw", buffered)  # which gives each line as it comes
        return [Pipe("Standard input", unbuffered, options.encoding)]
    if isinstance(spec, str | os.PathLike):
        return _expand_path(spec, options)
    if hasattr(type(spec), "read"):
        return [Pipe("The stream", spec, options.encoding)]
    return [spec]


def _expand_path(spec: str | os.PathLike[str], options: Options) -> list[Any]:
    path = Path(os.path.expanduser(spec))
    with refusing_unreadable(path):
        if path.is_dir():
            return _tables_in(path, options)
        if path.is_file():
            return [path]
        if path.exists():  # a named pipe, or a device
            return [Pipe(str(path), path.open("rb", buffering=0), options.encoding)]
    if matches := sorted(glob.glob(str(path))):
        return [Path(match) for match in matches]
    raise GraphstreamError(
        f"There is no file {spec}. Check the path; a named source is written as NAME:ARGUMENT."
    )


def _tables_in(folder: Path, options: Options) -> list[Path]:
    label_files = options.label_files()
    files = sorted(filter(_is_table, folder.iterdir()))
    files = [file for file in files if not any(map(file.samefile, label_files))]
    if not files:
        raise GraphstreamError(
            f"The folder {folder} holds no CSV, Parquet or Excel file. Name one that does."
        )
    return files


def would_find(spec: Any, path: Path) -> bool:
    """Whether a file at this path would be among those of a folder or a pattern."""
    if isinstance(spec, list | tuple):
        return any(would_find(part, path) for part in spec)
    if not isinstance(spec, str | os.PathLike):
        return False
    given = Path(spec).expanduser().resolve()
    path = path.resolve()
    if given.exists():
        return path.parent == given and _is_table(path)
    return path.match(str(given))


def _is_table(path: Path) -> bool:
    hidden = path.name.startswith((".", "~"))  # Excel's lock files start with ~
    return _ending(path) in _TABLES and not hidden


def _uncompressed(path: Path) -> Path:
    return path.with_suffix("") if path.suffix in COMPRESSED else path


def _ending(path: Path) -> str:
    return _uncompressed(path).suffix.lower()


def stem(item: Any) -> str | None:
    """A file's name without its endings, which names a series that has no other name."""
    return writable(_uncompressed(item).stem) if isinstance(item, Path) else None


def open_table(item: Any, options: Options, earlier: Table | None = None) -> Table:
    """The table in a file, a pipe or a frame.

    `earlier` is what a followed file held before. Its header serves if the file now has none.
    """
    if isinstance(item, Pipe):
        return Delimited(item, options.separator)
    if not isinstance(item, Path):
        return from_frame(item)
    table: Table
    if _ending(item) in _PARQUET:
        table = from_parquet(item)
    elif _ending(item) in _WORKBOOKS:
        table = Delimited(open_text(item, options), ",", unit="row")
    else:
        table = Delimited(open_text(item, options), options.separator, earlier=earlier)
    table.growing = options.follow
    return table


def open_text(path: Path, options: Options) -> Text:
    """A text file, or a workbook's sheet as CSV."""
    if _ending(path) in _WORKBOOKS:
        # Imported here, since most runs need no reader of workbooks.
        from graphstream_plugins.tables.workbook import sheet_as_text

        return sheet_as_text(path, options.sheet)
    if path.suffix.lower() in _ARCHIVES:
        raise GraphstreamError(
            f"{path} is packed in a way that is not read. Unpack it, or use .gz, .bz2 or .zst."
        )
    if _ending(path) in (*_COLUMN_STORES, *_SAVED_OBJECTS):
        raise GraphstreamError(
            f"{path} is in a format that is not read. Save the table as CSV, Parquet or Excel."
        )
    return File(path, options.encoding, options.follow)


@contextlib.contextmanager
def refusing_unreadable(name: Any) -> Iterator[None]:
    """Turn the failure to read a file into one line."""
    try:
        yield
    except (OSError, pa.ArrowException) as error:
        first_line = str(error).partition("\n")[0].rstrip(".")
        cause = getattr(error, "strerror", None) or first_line
        message = f"Cannot read {writable(name)}: {cause}. Check that it is whole, and readable."
        raise GraphstreamError(message) from None
