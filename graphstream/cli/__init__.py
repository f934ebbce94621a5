"""The command. It parses, calls the library and prints.

Nothing heavy is imported before a command runs, so that ``--help`` is quick.
"""

from graphstream.cli.commands import graphstream
from graphstream.cli.exits import run

__all__ = ["main"]


def main(arguments: list[str] | None = None) -> None:
    """Run the command, and exit with its status.

    Parameters
    ----------
    arguments
        The words after ``graphstream``. By default, those of this process.
    """
    raise SystemExit(run(graphstream, arguments))
