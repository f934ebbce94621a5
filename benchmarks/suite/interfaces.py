"""Every learner and its variants, through each interface that users call."""

import json
import tempfile
from collections import deque
from functools import partial
from pathlib import Path

import command
from timing import header, once, row

import graphstream as gs
from suite.common import LEARNERS, at_once, create, latencies, percentiles, suited, whole
from suite.pipeline import predict_and_learn

ROWS = 1000
EVERY = 250
VARIANTS = {
    "svarm": [
        *(
            {"kernel": kernel}
            for kernel in ("linear", "gaussian", "laplacian", "matern", "polynomial")
        ),
        *({"regularizer": regularizer} for regularizer in ("l2", "elastic_net", "mcp", "none")),
        {"half_life": 200},
        {"instantaneous": False},
        {"lags": 8},
    ],
    "gradient": [
        {"expansion": "fourier"},
        {"expansion": "dictionary", "budget": 100},
        {"regularizer": "l2"},
    ],
    "laplacian": [
        {"similarity": "pearson"},
        {"half_life": 100},
        {"consistency": 100},
        {"consistency": 10, "regularizer": "l1"},
        {"degree": 1},
        {"nu": 4},
        {"components": 3},
        {"sparsity": 0.1},
    ],
}


def by_frames(model, frame):
    for at in range(0, ROWS, EVERY):
        model.learn_many(frame[at : at + EVERY])
        if model.n_rows >= model.min_rows:
            model.graph()


def by_rows(model, rows):
    for at, x in enumerate(rows, 1):
        model.learn_one(x)
        if at % EVERY == 0 and at >= model.min_rows:
            model.graph()


def by_track(model, frame):
    source = gs.open_source(frame, values="signal")
    deque(gs.track(source, model, EVERY), maxlen=0)


def by_command(name, settings, path):
    flags = [f"--param={key}={json.dumps(value)}" for key, value in settings.items()]
    command.command("track", path, "--learner", name, "--values=signal", f"--every={EVERY}", *flags)


def time_interfaces(name, nodes, settings, path):
    frame = suited(name, nodes, ROWS).to_frame()
    frame.to_csv(path, float_format="%.6g")
    rows = frame.to_dict("records")
    new = partial(create, name, **settings)

    warm_up = frame.iloc[:300, :5]
    at_once(new(), warm_up)
    predict_and_learn(new(), warm_up.to_dict("records"))

    times = [
        once(lambda: by_frames(new(), frame)),
        once(lambda: by_rows(new(), rows)),
        once(lambda: by_track(new(), frame)),
        once(lambda: by_command(name, settings, path)),
    ]
    piped = predict_and_learn(new(), rows)
    alone = latencies(new().learn_one, rows)
    rates = (whole(ROWS / time) for time in (*times, piped.sum()))
    delays = (" / ".join(map(whole, percentiles(each, 1e6))) for each in (alone, piped))
    label = ", ".join(f"{key}={value}" for key, value in settings.items())
    row(name, label, nodes, *rates, *delays)


def batches():
    header("Batch estimate, 1,000 rows", "5 nodes, ms", "20 nodes, ms", "100 nodes, ms")
    works = {
        "fit_svarm": gs.fit_svarm,
        "fit_laplacian": gs.fit_laplacian,
        "learn_laplacian": lambda frame: gs.learn_laplacian(frame.corr()),
        "smooth_laplacians": partial(gs.smooth_laplacians, chunk=EVERY),
    }
    for name, work in works.items():
        frames = [
            suited("laplacian" if "laplacian" in name else "svarm", n, ROWS).to_frame()
            for n in (5, 20, 100)
        ]
        work(frames[1])
        row(name, *(whole(1e3 * once(partial(work, frame))) for frame in frames))


def main():
    print(f"\nRows a second over {ROWS:,} rows, with a graph every {EVERY}.", end=" ")
    print("The pipeline predicts on each row instead.")
    ways = "learn_many", "learn_one", "track", "Command", "Pipeline"
    header("Learner", "Form", "Nodes", *ways, "learn_one, p50 / p99 µs", "Pipeline, p50 / p99 µs")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "rows.csv"
        command.command("track", command.prices(folder, 10, 300))
        for name in LEARNERS:
            for nodes in (5, 20, 200):
                time_interfaces(name, nodes, {}, path)
            for settings in VARIANTS[name]:
                time_interfaces(name, 20, settings, path)
    batches()
