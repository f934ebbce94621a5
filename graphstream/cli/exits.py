"""Ends every run of the command with a status and, unless all went well, one line."""

import logging
import os
import signal
import sys
import sysconfig
import traceback
from enum import IntEnum
from pathlib import Path
from typing import Any

import click

from graphstream.cli import console
from graphstream.errors import GraphstreamError

_MOST_LETTERS = 200  # of an unforeseen error's own message, which may hold a whole array
received: list[int] = []  # the signals that have asked this run to stop


class Status(IntEnum):
    """The exit status. A shell gives 128 plus its number to a process that a signal has ended."""

    DONE = 0
    FAILED = 1
    BAD_USAGE = 2
    INTERRUPTED = 128 + signal.SIGINT
    TERMINATED = 128 + signal.SIGTERM


def run(command: click.Command, arguments: list[str] | None) -> int:
    """Run a command with the library's notes on standard error, and give its `Status`."""
    received.clear()
    notes = console.Notes()
    logger = logging.getLogger("graphstream")
    stopping = (signal.SIGINT, signal.SIGTERM)
    earlier = {number: signal.signal(number, _interrupt) for number in stopping}
    logger.addHandler(notes)
    try:
        status = _outcome(command, sys.argv[1:] if arguments is None else arguments)
    finally:
        logger.removeHandler(notes)
        for number, handler in earlier.items():
            signal.signal(number, handler)
    if signal.SIGTERM in received and status in (Status.DONE, Status.INTERRUPTED):
        console.note(
            "Stopped by SIGTERM. A store keeps every row learned, and the same command resumes it."
        )
        return Status.TERMINATED
    if status == Status.INTERRUPTED:
        console.note("Stopped by Ctrl-C before the last row.")
    return status


def _interrupt(number: int, frame: Any) -> None:
    received.append(number)
    raise KeyboardInterrupt


def _outcome(command: click.Command, arguments: list[str]) -> int:
    try:
        with command.make_context("graphstream", list(arguments) or ["--help"]) as context:
            command.invoke(context)
    except click.exceptions.Exit as finished:
        return finished.exit_code
    except click.UsageError as error:
        path = error.ctx.command_path if error.ctx else "graphstream"
        return _fail(f"{error.format_message()} See '{path} --help'.", Status.BAD_USAGE)
    except KeyboardInterrupt:
        return Status.INTERRUPTED
    except BrokenPipeError:  # the reader of standard output has seen enough
        # Python flushes it again at exit, which would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except Exception as error:
        if os.environ.get("GRAPHSTREAM_DEBUG"):
            raise
        return _fail(_explain(error), Status.FAILED)
    return Status.DONE


def _fail(message: str, status: int) -> int:
    console.note(f"Error: {' '.join(message.splitlines())}")
    return status


def _explain(error: Exception) -> str:
    if isinstance(error, GraphstreamError):
        return str(error)
    if isinstance(error, MemoryError):
        return "Out of memory. Track fewer series or fewer lags, or use --learner gradient."
    frames = traceback.extract_tb(error.__traceback__)
    users_frames = [frame for frame in frames if _is_users_file(frame.filename)]
    if isinstance(error, OSError) and error.strerror and not users_frames:
        subject = error.filename or "The system refused"
        return f"{subject}: {error.strerror}. Check the path and the disk."
    frame = (users_frames or frames)[-1]  # a plugin's own line says more than a library's
    message = str(error).rstrip(".")[:_MOST_LETTERS]
    return (
        f"{frame.filename}, line {frame.lineno}, raised {type(error).__name__}: {message}. "
        "Set GRAPHSTREAM_DEBUG=1 to see the traceback."
    )


def _is_users_file(filename: str) -> bool:
    """Whether code is in a file that is neither Python's, an installed package's nor ours."""
    ours = str(Path(__file__).parents[1])
    libraries = (sysconfig.get_path("stdlib"), sysconfig.get_path("purelib"), ours)
    generated = filename.startswith("<")
    return not generated and not filename.startswith(libraries) and Path(filename).exists()
