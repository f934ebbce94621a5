"""Ends every run of the command with a status and, unless all went well, one line."""

import logging
import os
import signal
import sys
import sysconfig
import traceback
from pathlib import Path
from typing import Any

import click

from graphstream.cli import console
from graphstream.errors import GraphstreamError

_INTERRUPTED, _TERMINATED = 128 + signal.SIGINT, 128 + signal.SIGTERM
received: list[int] = []  # the signals that have asked this run to stop


def run(command: click.Command, arguments: list[str] | None) -> int:
    """The status: 0, 1 for a failure, 2 for bad usage, 130 after Ctrl-C and 143 after SIGTERM."""
    received.clear()
    notes, logger = console.Notes(), logging.getLogger("graphstream")
    earlier = {number: signal.signal(number, _interrupt) for number in (signal.SIGINT, signal.SIGTERM)}
    logger.addHandler(notes)
    try:
        status = _outcome(command, sys.argv[1:] if arguments is None else arguments)
    finally:
        logger.removeHandler(notes)
        for number, handler in earlier.items():
            signal.signal(number, handler)
    if signal.SIGTERM in received and status in (0, _INTERRUPTED):
        console.note("Stopped by SIGTERM. A store keeps every row learned, and the same command resumes it.")
        return _TERMINATED
    if status == _INTERRUPTED:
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
        return _fail(f"{error.format_message()} See '{path} --help'.", 2)
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:  # the reader of standard output has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except Exception as error:
        if os.environ.get("GRAPHSTREAM_DEBUG"):
            raise
        return _fail(_explain(error), 1)
    return 0


def _fail(message: str, status: int) -> int:
    console.note(f"Error: {' '.join(message.splitlines())}")
    return status


def _explain(error: Exception) -> str:
    if isinstance(error, GraphstreamError):
        return str(error)
    if isinstance(error, MemoryError):
        return "Out of memory. Track fewer series or fewer lags, or use --learner gradient."
    frames = traceback.extract_tb(error.__traceback__)
    libraries = (sysconfig.get_path("stdlib"), sysconfig.get_path("purelib"), str(Path(__file__).parents[1]), "<")
    plugin = [frame for frame in frames if not frame.filename.startswith(libraries) and Path(frame.filename).exists()]
    if isinstance(error, OSError) and error.strerror and not plugin:
        return f"{error.filename or 'The system refused'}: {error.strerror}. Check the path and the disk."
    frame = (plugin or frames)[-1]
    return (
        f"{frame.filename}, line {frame.lineno}, raised {type(error).__name__}: {str(error).rstrip('.'):.200}. "
        "Set GRAPHSTREAM_DEBUG=1 to see the traceback."
    )
