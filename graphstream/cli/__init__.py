"""The command. It parses, calls the library and prints; nothing heavy is imported before a command runs."""

from graphstream.cli.commands import graphstream
from graphstream.cli.exits import run

__all__ = ["main"]


def main(arguments: list[str] | None = None) -> None:
    """Run the command, and exit with its status."""
    raise SystemExit(run(graphstream, arguments))
