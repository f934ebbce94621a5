import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import graphstream as gs
from graphstream import registry
from graphstream.core.kernel import as_kernel
from graphstream.core.regularizer import as_regularizer
from graphstream.state import codec

PACKAGE = Path(__file__).parents[2] / "examples" / "plugin_package"
GOOD = (PACKAGE / "graphstream_cauchy.py").read_text(encoding="utf-8")
HOOK = "import graphstream as gs\n@gs.hookimpl\ndef register_kernels(register):\n"


@pytest.fixture
def write(tmp_path):
    def write(name, code):
        (tmp_path / name).write_text(code, encoding="utf-8")
        return tmp_path / name

    return write


@pytest.fixture
def install(tmp_path, write, monkeypatch):
    """Lay out a module with an entry point, as an installer would."""

    def install(name, code):
        write(f"{name}.py", code)
        (tmp_path / f"{name}-1.dist-info").mkdir()
        write(f"{name}-1.dist-info/METADATA", f"Name: {name}\nVersion: 1\n")
        write(f"{name}-1.dist-info/entry_points.txt", f"[graphstream]\n{name} = {name}\n")
        monkeypatch.delitem(sys.modules, name, raising=False)
        monkeypatch.syspath_prepend(tmp_path)

    return install


def test_the_built_in_plugins_have_no_problem():
    assert registry.problems() == []
    assert all(
        entry.summary() for kind in registry.KINDS for entry in registry.entries(kind).values()
    )


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("import not_installed", "No module named 'not_installed'"),
        ("def (", "SyntaxError"),
        ("\nraise SystemExit('bye')", "line 2"),
        (GOOD.replace("register_kernels", "register_kernel"), "Did you mean 'register_kernels'"),
        (GOOD.replace("@gs.hookimpl\n", "", 1), "register_kernels is not marked"),
        (GOOD.replace("kernels(register)", "kernels(add)"), "add"),
        (GOOD.replace('"cauchy", Cauchy', '"cauchy", Cauchy()'), "Register its class"),
        (GOOD.replace('"cauchy", Cauchy', 'Cauchy, "cauchy"'), "is no name"),
        (HOOK + "    register('half', dict)\n    1 / 0", "ZeroDivisionError"),
        ("x = 1", "no hook"),
    ],
)
def test_a_broken_plugin_is_named_and_skipped_whole(code, cause, install, caplog):
    install("broken", code)
    install("sound", GOOD)
    assert registry.entries("kernel")["cauchy"].plugin == "sound"
    assert "half" not in registry.entries("kernel")
    [problem] = registry.problems()
    assert problem.startswith("Skipped the plugin broken: ")
    assert cause in problem
    assert "\n" not in problem
    assert caplog.messages == [problem]


def test_a_name_from_a_skipped_file_points_to_it_until_it_is_mended(write):
    gs.load_plugin(write("mine.py", GOOD + "oops"))
    with pytest.raises(gs.GraphstreamError, match=r"skipped: .*mine\.py"):
        as_kernel("cauchy")
    gs.load_plugin(write("mine.py", GOOD))
    assert as_kernel("cauchy").width == 1
    assert registry.problems() == []


def test_an_installed_plugin_cannot_take_a_name(install):
    install("greedy", GOOD.replace('"cauchy"', '"gaussian"'))
    assert type(as_kernel("gaussian")).__name__ == "Gaussian"
    assert "huber" in registry.entries("regularizer")
    assert (
        "'gaussian' of the plugin greedy is already taken by graphstream_plugins.kernels"
        in registry.problems()[0]
    )


def test_a_file_that_takes_a_name_is_refused(write):
    gs.load_plugin(write("first.py", GOOD))
    with pytest.raises(
        gs.GraphstreamError,
        match=r"'cauchy' of the plugin .*second\.py is already taken by .*first\.py",
    ):
        gs.load_plugin(write("second.py", GOOD))


def test_loading_a_file_again_replaces_its_names(write):
    for name in ("cauchy", "cauchy", "lorentz"):
        gs.load_plugin(write("mine.py", GOOD.replace('"cauchy"', f'"{name}"')))
    assert {"cauchy", "lorentz"} & set(registry.entries("kernel")) == {"lorentz"}


def test_a_missing_file_and_a_missing_factory_are_named(write, tmp_path):
    with pytest.raises(gs.GraphstreamError, match="no Python file"):
        gs.load_plugin(tmp_path / "absent.py")
    gs.load_plugin(write("lazy.py", HOOK + "    register('lazy', 'not_installed:Kernel')"))
    with pytest.raises(gs.GraphstreamError, match=r"lazy\.py cannot load not_installed:Kernel"):
        as_kernel("lazy")


def test_a_source_that_fails_on_a_spec_leaves_it_to_the_others(write):
    gs.load_plugin(
        write(
            "picky.py",
            HOOK.replace("kernels", "sources") + "    register('p', dict, lambda s: s.upper())",
        )
    )
    assert (
        len(gs.open_source(gs.open_source("svar", rows=50).to_frame(), values="signal").to_frame())
        == 50
    )
    assert "picky.py" in registry.problems()[0]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("gausian", "Did you mean 'gaussian'"),
        ("gaussian:widht=2", "Did you mean 'width'"),
        ("gaussian:2", "NAME=VALUE"),
        ("gaussian:width=wide", "width must be a number"),
        ("linear:width=2", "takes no parameters"),
        (np.multiply, "subclass of graphstream.Kernel"),
        (gs.Kernel, "an instance"),
    ],
)
def test_a_wrong_kernel_is_named(given, cause):
    with pytest.raises(gs.GraphstreamError, match=cause):
        as_kernel(given)


def test_a_name_takes_parameters():
    kernel = as_kernel("linear + matern:width=1e+1, smoothness=.5")
    assert (kernel.second.width, kernel.second.smoothness) == (10, 0.5)
    assert as_regularizer("mcp:knee=2").knee == 2
    assert registry.resolve("learner", "gradient:scale=False,step=None").scale is False


@pytest.mark.parametrize(
    "fit", [gs.KernelSVARM, gs.GradientSVARM, gs.RollingLaplacian, gs.fit_svarm]
)
def test_a_plugin_works_in_every_learner_by_name_or_as_an_instance(fit, tmp_path):
    gs.load_plugin(PACKAGE / "graphstream_cauchy.py")
    source = gs.open_source("svar", nodes=5, rows=600, nonlinear=True)

    def scores(kernel, regularizer):
        if fit is gs.fit_svarm:
            return fit(source, kernel=kernel, regularizer=regularizer).scores()
        settings = (
            {"consistency": 50, "step": 100, "similarity": "pearson"}
            if fit is gs.RollingLaplacian
            else {"kernel": kernel}
        )
        model = fit(regularizer=regularizer, **settings)
        model.learn_many(source.to_frame())
        model.save(tmp_path / "model")
        return gs.load(tmp_path / "model").graph().scores()

    by_name = scores("cauchy:width=2", "huber")
    np.testing.assert_allclose(
        by_name, scores(as_kernel("cauchy:width=2"), as_regularizer("huber"))
    )
    assert not np.allclose(by_name, scores("linear", "l2"))


def test_the_sample_package_installs_and_the_command_finds_it(tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "package")
    offline = [
        "--no-index",
        "--no-deps",
        "--no-build-isolation",
        "--no-cache-dir",
        "--disable-pip-version-check",
    ]
    pip = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "--quiet",
        *offline,
        "--target",
        "site",
        "./package",
    ]
    subprocess.run(pip, cwd=tmp_path, check=True)
    line = "track svar:nodes=4 --learner gradient --kernel cauchy:width=2 --regularizer huber"
    command = [sys.executable, "-c", "from graphstream.cli import main; main()", *line.split()]
    command += ["--out", "edges.csv"]
    subprocess.run(command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": "site"}, check=True)
    assert len((tmp_path / "edges.csv").read_text().splitlines()) > 8


class Forgetful(gs.Kernel, gs.Regularizer):
    def __init__(self, width=1.0):
        self.w = width

    __call__ = prox = staticmethod(np.multiply)
    value = staticmethod(np.abs)


@pytest.mark.parametrize(
    ("learner", "part"),
    [(gs.RollingLaplacian, "regularizer")]
    + [
        (learner, part)
        for learner in (gs.KernelSVARM, gs.GradientSVARM)
        for part in ("kernel", "regularizer")
    ],
)
def test_a_parameter_kept_under_another_name_is_refused_at_once(learner, part):
    with pytest.raises(gs.GraphstreamError, match=r"keep width in self\.width"):
        learner(**{part: Forgetful()})


def test_a_second_name_builds_the_same_and_is_saved_under_the_first():
    for other, first in (
        (as_kernel("rbf:width=2"), "gaussian"),
        (as_regularizer("group_l1"), "l1"),
    ):
        assert codec.encode(other, [])["$"][1] == first
