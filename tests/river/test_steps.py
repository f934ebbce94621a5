"""Our learners before and after each kind of river step, on the data sets in river's wheel."""

import itertools

import numpy as np
import pandas as pd
import pytest
from river import (
    anomaly,
    cluster,
    compose,
    datasets,
    ensemble,
    evaluate,
    feature_extraction,
    feature_selection,
    forest,
    linear_model,
    metrics,
    multioutput,
    naive_bayes,
    neighbors,
    preprocessing,
    stats,
    tree,
)

import graphstream as gs

ROWS = 80  # past every learner's warm-up


def numbers(data_set, rows=ROWS):
    """Without the text and dates, which a learner refuses."""
    select = compose.SelectType(int, float)
    return [(select.transform_one(x), y) for x, y in data_set.take(rows)]


def next_value(data_set):
    return [({"y": y}, after) for (_, y), (_, after) in itertools.pairwise(data_set.take(ROWS))]


REGRESSION = {
    "approval": numbers(datasets.TrumpApproval()),
    "chicks": numbers(datasets.ChickWeights()),
    "stocks": numbers(datasets.SP500Stocks()),
    "water": next_value(datasets.WaterFlow()),
    "airline": next_value(datasets.AirlinePassengers()),
}
CLASSIFICATION = {
    "phishing": numbers(datasets.Phishing()),
    "bananas": numbers(datasets.Bananas()),
    "segments": numbers(datasets.ImageSegments()),
}
TRANSFORMERS = [
    preprocessing.StandardScaler(),
    preprocessing.MinMaxScaler(),
    preprocessing.RobustScaler(),
    preprocessing.AdaptiveStandardScaler(),
    preprocessing.Normalizer(),
    preprocessing.GaussianRandomProjector(3, seed=0),
    preprocessing.PreviousImputer(),
    compose.Prefixer("p_"),
    compose.SelectType(int, float) + compose.Suffixer("_again"),
    feature_extraction.PolynomialExtender(degree=1),
    feature_extraction.RBFSampler(n_components=1, seed=0),
    feature_selection.VarianceThreshold(),
    feature_selection.SelectKBest(stats.PearsonCorr(), k=3),
]
REGRESSORS = [
    linear_model.LinearRegression(),
    linear_model.BayesianLinearRegression(),
    linear_model.PARegressor(),
    preprocessing.TargetStandardScaler(linear_model.LinearRegression()),
    neighbors.KNNRegressor(engine=neighbors.LazySearch(window_size=10)),
    tree.HoeffdingTreeRegressor(grace_period=40),
    forest.ARFRegressor(n_models=2, seed=0),
]
CLASSIFIERS = [
    linear_model.SoftmaxRegression(),
    naive_bayes.GaussianNB(),
    tree.HoeffdingTreeClassifier(grace_period=40),
    ensemble.BaggingClassifier(linear_model.SoftmaxRegression(), n_models=2, seed=0),
]
DETECTORS = [anomaly.HalfSpaceTrees(3, 4, window_size=20, seed=0), anomaly.OneClassSVM()]


def name(step):
    return type(step).__name__


def score(data, model, metric):
    return evaluate.progressive_val_score(data, model, metric).get()


@pytest.mark.parametrize("data", REGRESSION)
def test_a_default_regression_stays_within_the_range_of_its_target(make, data):
    pairs = REGRESSION[data]
    largest = max(abs(y) for _, y in pairs)
    assert score(pairs, make() | linear_model.LinearRegression(), metrics.MAE()) < largest / 2


@pytest.mark.parametrize("step", REGRESSORS, ids=name)
def test_before_a_regressor(make, step):
    assert score(REGRESSION["approval"], make() | step.clone(), metrics.MAE()) < 30


@pytest.mark.parametrize(("step", "data"), list(zip(CLASSIFIERS, itertools.cycle(CLASSIFICATION))))
def test_before_a_classifier(make, step, data):
    pairs = CLASSIFICATION[data]
    pipeline = make() | step.clone()
    score(pairs, pipeline, metrics.Accuracy())
    assert sum(pipeline.predict_proba_one(pairs[0][0]).values()) == pytest.approx(1)


@pytest.mark.parametrize("step", TRANSFORMERS, ids=name)
@pytest.mark.parametrize("place", ["before", "after"])
def test_beside_a_transformer(make, step, place):
    learner = make()
    steps = (learner, step.clone()) if place == "before" else (step.clone(), learner)
    pipeline = compose.Pipeline(*steps)
    for x, y in REGRESSION["approval"]:
        pipeline.learn_one(x, y)
    assert learner.n_rows == ROWS
    assert np.isfinite(list(pipeline.transform_one(x).values())).all()


@pytest.mark.parametrize("step", DETECTORS, ids=name)
def test_before_a_detector(make, step):
    pipeline = make() | step.clone()
    scores = []
    for x, _ in REGRESSION["stocks"]:
        scores.append(pipeline.score_one(x))
        pipeline.learn_one(x)
    assert np.isfinite(scores).all()
    assert len(set(scores)) > 1


def test_before_a_clusterer_and_a_model_of_several_targets(make):
    clusters = make() | cluster.KMeans(2, seed=0)
    chain = make() | multioutput.RegressorChain(linear_model.LinearRegression())
    for (x, _), (after, _) in itertools.pairwise(REGRESSION["stocks"]):
        clusters.learn_one(x)
        chain.learn_one(x, {node: after[node] for node in ("AAPL", "XOM")})
    assert clusters.predict_one(x) in (0, 1)
    assert all(abs(value) < 10 for value in chain.predict_one(x).values())


def test_within_a_grouper_each_group_has_its_learner(make):
    grouper = make() * "diet"
    for x, y in REGRESSION["chicks"]:
        grouper.learn_one(x, y)
    assert sum(learner.n_rows for learner in grouper.transformers.values()) == ROWS


@pytest.mark.parametrize("scaled", [False, True])
def test_in_mini_batches(make, scaled):
    pairs = numbers(datasets.SP500Stocks(), 300)
    frame = pd.DataFrame([x for x, _ in pairs])
    target = pd.Series([y for _, y in pairs])
    regression = linear_model.LinearRegression()
    pipeline = compose.Pipeline(make(), *[preprocessing.StandardScaler()] * scaled, regression)
    for start in (0, 100, 200):
        pipeline.learn_many(frame[start : start + 100], target[start : start + 100])
        assert any(regression.weights.values())
    assert pipeline.predict_many(frame[:20]).abs().max() < 5


def shocked():
    """Real returns, of which every twentieth row from the hundredth is thrown far out."""
    random = np.random.default_rng(0)
    for row, (x, _) in enumerate(numbers(datasets.SP500Stocks(), 400)):
        is_shock = row >= 100 and row % 20 == 0
        yield {key: value + is_shock * random.normal(0, 6) for key, value in x.items()}, is_shock


def test_a_bare_learner_is_an_anomaly_scorer(make):
    assert score(shocked(), make(), metrics.RollingPRAUC(300)) > 0.5  # by chance, 0.05
    assert score(shocked(), make(), metrics.ROCAUC()) > 0.5


def test_it_scores_after_a_scaler_and_within_a_filter(make):
    pipeline = preprocessing.StandardScaler() | make()
    assert score(shocked(), pipeline, metrics.RollingPRAUC(300)) > 0.5
    guard = anomaly.QuantileFilter(make(), q=0.9, protect_anomaly_detector=False)
    assert score(shocked(), guard, metrics.ROCAUC()) > 0.75


def test_a_mutated_fdr_holds_from_the_next_graph_on():
    frame = gs.open_source("svar", nodes=8, rows=200).to_frame()
    pipeline = preprocessing.StandardScaler() | gs.KernelSVARM(fdr=1e-9)
    loose = preprocessing.StandardScaler() | gs.KernelSVARM(fdr=0.5)
    for model in (pipeline, loose):
        model.learn_many(frame)
    strict = len(pipeline[-1].graph().edges())
    pipeline.mutate({"KernelSVARM": {"fdr": 0.5}})
    pd.testing.assert_frame_equal(pipeline[-1].graph().edges(), loose[-1].graph().edges())
    assert len(loose[-1].graph().edges()) > strict


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"patience": 9, "lags": 3}, "'lags' is not a mutable"), ({"patience": 0}, "patience must")],
)
def test_a_refused_mutation_changes_nothing(change, cause):
    model = gs.KernelSVARM()
    with pytest.raises(gs.GraphstreamError, match=cause):
        model.mutate(change)
    assert model._get_params() == gs.KernelSVARM()._get_params()
