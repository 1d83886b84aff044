import numpy as np
from sklearn.linear_model import Ridge

from ecgpipe.learners import BackpropClassifier
from ecgpipe.learners.selection import choose_inputs, is_curve, ranked_inputs


def test_each_step_takes_the_column_that_most_helps_a_ridge_regression():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((200, 10)) @ rng.standard_normal((10, 10))
    X, y = (
        (X - X.mean(axis=0)) / X.std(axis=0),
        (X[:, 2] - X[:, 7] + rng.standard_normal(200) > 0).astype(int),
    )

    def objective(columns):
        fitted = Ridge(alpha=100).fit(X[:, columns], y)
        return np.square(y - fitted.predict(X[:, columns])).sum() + 100 * np.square(fitted.coef_).sum()

    chosen = []
    for count in range(1, 6):
        chosen.append(min(set(range(10)) - set(chosen), key=lambda column: objective([*chosen, column])))
        assert choose_inputs(X, y, count).tolist() == sorted(chosen)


def test_a_measurement_that_matters_beyond_a_threshold_is_cut_there():
    X = np.random.default_rng(0).uniform(size=(1000, 100))
    columns, low, high = ranked_inputs(X, (X[:, 40] > 0.85).astype(int), 8)
    assert columns[0] == 40
    assert 0.75 < low[0] < 0.85 < 1 < high[0]


def test_a_curve_is_told_from_unrelated_inputs_and_read_whole():
    steps = np.random.default_rng(0).standard_normal((300, 100))
    curves = steps.cumsum(axis=1)
    assert (is_curve(curves), is_curve(steps), is_curve(np.hstack([steps[:, :2], curves]))) == (
        True,
        False,
        False,
    )
    fits = [BackpropClassifier(epochs=1).fit(X, np.arange(300) % 2) for X in (curves, steps)]
    assert [len(fit.predictor_.columns) for fit in fits] == [100, 240 // 12]


def test_a_few_huge_values_do_not_hide_an_input():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((1200, 5))
    y = (X[:, 0] > 0).astype(int)
    X[:3, 0] = 1e9
    assert BackpropClassifier(epochs=10).fit(X[:800], y[:800]).score(X[800:], y[800:]) > 0.95
