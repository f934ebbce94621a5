"""What sinks, measures and the report cost: python benchmarks/views.py"""

import shutil
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import sync_playwright
from timing import header, once, row, seconds

import graphstream as gs
from graphstream import analysis
from graphstream.core.graph import edge_table

STEPS = """async () => {
    const slider = document.getElementById("slider"), times = []
    for (let step = 0; step < 15; step++) {
        const start = performance.now()
        slider.value -= 37
        slider.dispatchEvent(new Event("input"))
        await new Promise((done) => setTimeout(done))
        for (const _ of [1, 2]) await new Promise(requestAnimationFrame)
        times.push(performance.now() - start)
    }
    return times.sort((a, b) => a - b)[7]
}"""


def large(tested, nodes=500, snapshots=1000, edges=3500):
    """Snapshots whose every weight changes each time, and a twentieth of their edges too."""
    rng = np.random.default_rng(0)
    names = [f"S{at:03}" for at in range(nodes)]
    sectors = {name: f"Sector {at * 11 // nodes}" for at, name in enumerate(names)}
    pairs = rng.integers(nodes, size=(edges, 2))
    grid = np.linspace(-3, 3, 25)
    for day in pd.bdate_range("2020-01-01", periods=snapshots):
        pairs[rng.integers(edges, size=edges // 20), 1] = rng.integers(nodes, size=edges // 20)
        source, target = np.unique(np.sort(pairs), axis=0).T
        weight = rng.lognormal(-2, 1, len(source))
        more = {}
        curves = {}
        if tested:
            more["q_value"] = 10 ** rng.uniform(-12, -2, len(source))
            more["nonlinear"] = rng.random(len(source))
            curves = {"curve_grid": grid, "curves": np.tanh(np.outer(weight, grid))}
        table = edge_table(source, target, int(tested), weight, tested, **more)
        yield gs.Graph(names, table, tested, day, arrays=curves, sectors=sectors, events=[])


def reports(folder):
    header(
        "500 nodes, 1,000 snapshots of 3,500 edges",
        "MB (target 25)",
        "Write, s",
        "Open, s",
        "Slider step, ms",
    )
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        for title, tested in {
            "Undirected": False,
            "Directed, with q-values and curves": True,
        }.items():
            path = folder / "large.html"
            page = browser.new_page(viewport={"width": 1440, "height": 1000})
            writing = once(partial(gs.History(large(tested)).export, path))
            opening = once(partial(page.goto, path.as_uri()))
            opening += once(page.locator("#matrix svg").wait_for)
            row(title, path.stat().st_size / 1e6, writing, opening, float(page.evaluate(STEPS)))
            page.close()


def sinks(folder):
    frame = gs.open_source("market", nodes=64, rows=1500).to_frame()
    for learner in (gs.KernelSVARM, gs.RollingLaplacian):

        def run(learner=learner, **options):
            return gs.History(
                gs.track(gs.open_source(frame, values="signal"), learner(), every=21, **options)
            )

        history = run()
        learning = seconds(run)
        header(
            f"{learner.__name__}, 64 nodes, {len(history)} snapshots",
            "Seconds",
            "Share of the run without it",
        )
        works = {"events": history.events}
        for ending in ("csv", "parquet", "jsonl", "graphml", "gexf", "html", "png"):
            works[ending] = partial(history.export, folder / f"out.{ending}")
        for measure in (
            analysis.connectedness,
            analysis.influence,
            analysis.turnover,
            analysis.algebraic_connectivity,
        ):
            works[measure.__name__] = partial(measure, history)
        for name, work in works.items():
            cost = seconds(work, repeats=2)
            row(name, cost, cost / learning)


def main():
    with tempfile.TemporaryDirectory() as scratch:
        sinks(Path(scratch))
        reports(Path(scratch))


if __name__ == "__main__":
    main()
