"""A learner in front of a river regression, and the same job from river's own parts."""

from collections import deque

from river import base, feature_extraction, linear_model, optim, preprocessing

from suite.common import latencies


class RiverParts(base.Transformer):
    """Each node's forecast and error, from an RBFSampler on the lags and a LinearRegression.

    The sampler runs once a row, and has 5 components an input where river's default is 100.
    """

    def __init__(self, lags=2, components=5):
        self.lags = lags
        self.components = components
        self.scaler = preprocessing.StandardScaler()
        self.sampler = feature_extraction.RBFSampler(gamma=0.5, n_components=components, seed=0)
        self.past = deque(maxlen=lags)
        self.features = {}
        self.models = {}
        self.forecasts = {}
        self.seen = None

    def transform_one(self, x):
        if x is not self.seen:
            self.seen = x
            self.scaled = self.scaler.transform_one(x)
            rows = [self.scaled, *self.past][: self.lags]
            lagged = {
                (node, lag): value
                for lag, values in enumerate(rows)
                for node, value in values.items()
            }
            self.next_features = self.sampler.transform_one(lagged)
            self.next = {
                node: model.predict_one(self.next_features) for node, model in self.models.items()
            }
        errors = {
            f"error_{node}": self.scaled[node] - guess for node, guess in self.forecasts.items()
        }
        return {f"forecast_{node}": guess for node, guess in self.next.items()} | errors

    def learn_one(self, x):
        self.transform_one(x)
        for node, value in self.scaled.items():
            if node not in self.models:
                self.models[node] = linear_model.LinearRegression(
                    optim.SGD(0.1 / len(x) / self.components)
                )
            self.models[node].learn_one(self.features, value)
        self.scaler.learn_one(x)
        self.past.appendleft(self.scaled)
        self.features = self.next_features
        self.forecasts = self.next


def predict_and_learn(model, rows):
    """The seconds of each row through ``model | LinearRegression()``.

    The pipeline predicts the first node's next value.
    """
    pipeline = model | linear_model.LinearRegression(optim.SGD(1e-4))
    first = next(iter(rows[0]))

    def step(at):
        pipeline.predict_one(rows[at])
        pipeline.learn_one(rows[at], rows[at + 1][first])

    return latencies(step, range(len(rows) - 1))
