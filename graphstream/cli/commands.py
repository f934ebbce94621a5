"""The commands and their options. Each imports its work only when it runs."""

from collections.abc import Callable
from typing import Any

import click

_PATH = click.Path(readable=False)  # the library checks paths, and names the mend


def _outputs(command: Callable[..., None]) -> Callable[..., None]:
    """The options that say where snapshots go."""
    options = [
        click.option(
            "--out",
            multiple=True,
            type=_PATH,
            metavar="FILE",
            help="Write .csv, .parquet, .jsonl, .graphml, .gexf, .html, .png or .svg. "
            "May be repeated.",
        ),
        click.option("--serve", is_flag=True, help="Show the live dashboard."),
        click.option(
            "--host", default="127.0.0.1", metavar="ADDRESS", help="Where it listens. [127.0.0.1]"
        ),
        click.option(
            "--port",
            type=click.IntRange(0, 65535),
            default=0,
            metavar="N",
            help="Its port. [8650, or the next free one]",
        ),
    ]
    for option in reversed(options):  # as stacked decorators are applied
        command = option(command)
    return command


def _whole_or(word: str) -> Callable[[str], int | str]:
    """The type of an option that takes a whole number, or this word."""

    def whole(text: str) -> int | str:
        if text.lower() == word:
            return word
        try:
            return int(text)
        except ValueError:
            raise ValueError(f"{text!r} is neither a whole number nor {word}.") from None

    return whole


def _load_plugins(context: click.Context, option: click.Parameter, paths: tuple[str, ...]) -> None:
    from graphstream import registry

    for path in paths:
        registry.load_plugin(path)


_plugins = click.option(
    "--plugin",
    multiple=True,
    type=_PATH,
    metavar="FILE.py",
    callback=_load_plugins,
    expose_value=False,
    help="Load a plugin from a file.",
)


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="graphstream")
def graphstream() -> None:
    """Track, live, which time series drive which.

    Start with 'graphstream demo', then 'graphstream track prices.csv'.
    """


@graphstream.command()
@click.argument("sources", nargs=-1, required=True, metavar="SOURCE...")
@click.option(
    "--learner", metavar="NAME", help="svarm, gradient, laplacian, var or a plugin's. [svarm]"
)
@click.option(
    "--lags",
    type=_whole_or("auto"),
    metavar="N",
    help="The longest lag (svarm, gradient, var), or auto (var).",
)
@click.option(
    "--kernel", metavar="NAME", help="Such as linear or gaussian:width=2 (svarm, gradient)."
)
@click.option("--regularizer", metavar="NAME", help="Such as l1 or l2.")
@click.option(
    "--prior",
    type=_PATH,
    metavar="FILE",
    help="A CSV of source, target and weight. 1 is neutral, and 0 forbids (not laplacian).",
)
@click.option("--exogenous", metavar="A,B", help="Series to control for, such as an index.")
@click.option(
    "--window",
    type=_whole_or("none"),
    metavar="N",
    help="Rows remembered (svarm, laplacian, var), or in a chunk (--joint). none is all (var).",
)
@click.option(
    "--joint", is_flag=True, help="Estimate the Laplacians of all chunks together. It looks ahead."
)
@click.option(
    "--param",
    multiple=True,
    metavar="NAME=VALUE",
    help="Any parameter of the learner. May be repeated.",
)
@click.option(
    "--values",
    metavar="prices|returns|signal",
    help="What the numbers are. Prices become log returns.",
)
@click.option(
    "--measure",
    metavar="returns|volatility|range",
    help="What to track of prices. The range needs each bar's high and low.",
)
@click.option(
    "--sectors", type=_PATH, metavar="FILE", help="A table of the series and their sectors."
)
@click.option("--start", metavar="TIME", help="The first date, or second of a recording.")
@click.option("--end", metavar="TIME", help="The last date, or second of a recording.")
@click.option("--interval", metavar="BAR", help="The length of Yahoo's bars, such as 5m or 1d.")
@click.option("--channels", metavar="A,B*", help="The EEG channels to track.")
@click.option(
    "--band",
    metavar="alpha,15-20",
    help="Measure EEG's flows in these bands, with the learner var.",
)
@click.option("--speed", type=float, metavar="X", help="Replay the source as if it were live.")
@click.option("--follow", is_flag=True, help="Keep tracking as new rows arrive, until Ctrl-C.")
@click.option(
    "--stream", is_flag=True, help="Follow Yahoo's ticks over its WebSocket, in place of polling."
)
@click.option(
    "--option",
    multiple=True,
    metavar="NAME=VALUE",
    help="Any option of the source. May be repeated.",
)
@click.option(
    "--every", type=int, metavar="N", help="Rows between snapshots. [the source suggests]"
)
@click.option(
    "--sensitivity", type=float, metavar="X", help="More gives more alerts, from 0.1 to 10. [1]"
)
@_outputs
@click.option(
    "--store",
    type=_PATH,
    metavar="FILE",
    help="Keep the run in an SQLite file, and resume from it.",
)
@click.option(
    "--keep", type=int, metavar="N", help="Retain only the latest N snapshots in the store."
)
@click.option(
    "--notify", multiple=True, metavar="URL", help="Send alerts by mail, to a chat or to a webhook."
)
@click.option("--notify-edges", is_flag=True, help="Send the edges that appear and vanish too.")
@_plugins
@click.option(
    "--workers", type=int, metavar="N", help="Spread the work over N workers of a local Ray."
)
@click.option(
    "--ray-address", metavar="ADDRESS", help="Spread the work over a running Ray cluster."
)
def track(**options: Any) -> None:
    """Track the network of a file, a feed or a simulator.

    SOURCE is a table (CSV, Parquet, xlsx), several files or a folder with one for each ticker, an
    EEG recording, - for standard input, or NAME:ARGUMENT, such as yahoo:AAPL,MSFT,NVDA.
    Without --out, a summary of the last graph is printed.
    """
    from graphstream.cli import tracking

    tracking.track(**options)


@graphstream.command()
@click.argument("store", type=_PATH)
@click.option("--start", metavar="TIME", help="Leave out earlier snapshots.")
@click.option("--end", metavar="TIME", help="Leave out later snapshots.")
@_outputs
@_plugins
def show(**options: Any) -> None:
    """Summarise, export or serve a store.

    The store may be in use by a running track command.
    """
    from graphstream.cli import stored

    stored.show(**options)


@graphstream.command()
@click.option("--seed", type=int, default=0, metavar="N", help="Another market. [0]")
@_outputs
def demo(**options: Any) -> None:
    """Track a simulated market, beside what was planted.

    It needs no network. Without --out or --serve, it writes a report to a new file in this folder.
    """
    from graphstream.cli import demonstration

    demonstration.demo(**options)


@graphstream.command()
@_plugins
def plugins() -> None:
    """List the sources, kernels, regularizers, learners and sinks."""
    from graphstream import registry
    from graphstream.cli import console

    for kind in registry.KINDS:
        entries = registry.entries(kind)
        console.result(f"{kind.capitalize()}s")
        for name, entry in sorted(entries.items()):
            origin = "" if entry.plugin in registry.BUILT_IN else f" [{entry.plugin}]"
            console.result(f"  {name:<12} {entry.summary()}{origin}")
