import json
from dataclasses import replace
from typing import get_args

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.gaussian_process.kernels import Matern, RationalQuadratic
from sklearn.metrics import accuracy_score, f1_score, pairwise
from sklearn.svm import SVC

from ecgpipe.errors import InputError
from ecgpipe.learners.base import Beats
from ecgpipe.learners.svm_ga import EvolvedSVC, final, scoring, search, settings
from ecgpipe.learners.svm_ga.genome import GENES, Candidate, KernelEncoding
from ecgpipe.learners.svm_ga.scoring import Trial, try_candidate
from ecgpipe.predictors.kernels import COMPOSITIONS, FAMILIES, Pairs, formula, gram, is_kernel
from tests.learners.test_neat import Checkpoint, rings

X = np.random.default_rng(0).normal(size=(40, 4))
Y = X[5:30] + 0.3
GAUSSIAN, LINEAR = {"name": "gaussian", "gamma": 2.0}, {"name": "linear"}
RBF, DOT = pairwise.rbf_kernel(X, Y, gamma=0.5), X @ Y.T / 4
SMALL = {"population_size": 8, "generations": 4}


def beats(inputs, labels):
    return Beats(inputs.astype(np.float32), labels.astype(np.int32), np.ones(len(labels), np.float32))


def trial(fitness="accuracy"):
    inputs, labels = rings()
    train, validation = beats(inputs[:160], labels[:160]), beats(inputs[160:], labels[160:])
    return Trial(train, validation, np.bincount(validation.y), fitness)


# Measures are means over the 4 inputs, so a gamma of 2 here is 0.5 in scikit-learn.
@pytest.mark.parametrize(
    ("kernel", "expected"),
    [
        (LINEAR, pairwise.linear_kernel(X, Y) / 4),
        (
            {"name": "polynomial", "gamma": 2, "offset": 1.5, "degree": 3},
            pairwise.polynomial_kernel(X, Y, 3, 0.5, 1.5),
        ),
        ({"name": "sigmoid", "gamma": 2, "offset": 1.5}, pairwise.sigmoid_kernel(X, Y, 0.5, -1.5)),
        (GAUSSIAN, RBF),
        ({"name": "laplacian", "gamma": 2}, Matern(1, nu=0.5)(X, Y)),
        ({"name": "rational_quadratic", "gamma": 2, "power": 4}, RationalQuadratic(0.5, alpha=4)(X, Y)),
        ({"name": "inverse_multiquadric", "gamma": 4}, RationalQuadratic(1, alpha=0.5)(X, Y)),
        ({"name": "manhattan", "gamma": 2}, pairwise.laplacian_kernel(X, Y, 0.5)),
        ({"name": "scaled", "c": 3, "k1": GAUSSIAN}, 3 * RBF),
        (
            {"name": "weighted", "damping": 1, "k1": LINEAR},
            DOT / np.outer(1 + (X**2).mean(axis=1), 1 + (Y**2).mean(axis=1)),
        ),
        ({"name": "exponential", "c": 0.5, "k1": LINEAR}, np.exp(DOT / 2)),
        ({"name": "product", "k1": GAUSSIAN, "k2": LINEAR}, RBF * DOT),
        ({"name": "sum", "c": 3, "k1": GAUSSIAN, "k2": LINEAR}, RBF + 3 * DOT),
    ],
    ids=[*FAMILIES, *COMPOSITIONS],
)
def test_kernels_agree_with_scikit_learn(kernel, expected):
    np.testing.assert_allclose(gram(kernel, Pairs(X, Y)), expected, atol=1e-10)


def test_every_form_can_be_chosen_and_reads_as_a_formula():
    assert get_args(settings.Family) == tuple(FAMILIES)
    assert get_args(settings.Composition) == tuple(COMPOSITIONS)
    assert formula({"name": "sum", "c": 3, "k1": GAUSSIAN, "k2": LINEAR}) == "exp(−2 ‖x−y‖²) + 3 · ⟨x,y⟩"


@pytest.mark.parametrize("composition", COMPOSITIONS)
@given(seed=st.integers(0, 2**32 - 1))
def test_compositions_of_valid_kernels_are_positive_semi_definite(composition, seed):
    encoding = KernelEncoding(tuple(name for name in FAMILIES if name != "sigmoid"), (composition,))
    chromosome = np.random.default_rng(seed).random(len(GENES))
    chromosome[GENES.index("composition")] = 1
    kernel = encoding.decode(chromosome).kernel
    assert kernel["name"] == composition
    assert is_kernel(json.loads(json.dumps(kernel)))
    matrix = gram(kernel, Pairs(X, X))
    if np.isfinite(matrix).all():
        assert np.linalg.eigvalsh(matrix / np.abs(matrix).max()).min() > -1e-9


@pytest.mark.parametrize("n_classes", [2, 3, 5])
def test_the_predictor_holds_the_machines_that_svc_trains(n_classes):
    data = beats(X, np.arange(len(X)) % n_classes)
    model = final.train_model(Candidate(GAUSSIAN, 50.0), data, n_classes)
    peer = SVC(C=50, gamma=0.5, decision_function_shape="ovo").fit(data.X, data.y)
    decisions = gram(GAUSSIAN, Pairs(Y, model.vectors)) @ model.coefficients + model.intercepts
    expected = -peer.decision_function(Y)[:, None] if n_classes == 2 else peer.decision_function(Y)
    np.testing.assert_allclose(decisions, expected, atol=1e-2)
    for sharpness in (0.1, 5):
        assert (replace(model, sharpness=sharpness).probabilities(X).argmax(axis=1) == peer.predict(X)).all()


@pytest.mark.parametrize("fitness", ["accuracy", "macro_f1"])
def test_fitness_is_one_over_the_models_validation_score(fitness):
    shared, candidate = trial(fitness), Candidate(GAUSSIAN, 5.0)
    predicted = (
        final.train_model(candidate, shared.train, 3).probabilities(shared.validation.X).argmax(axis=1)
    )
    truth = shared.validation.y
    score = (
        accuracy_score(truth, predicted)
        if fitness == "accuracy"
        else f1_score(truth, predicted, average="macro")
    )
    assert try_candidate(shared, candidate).error == pytest.approx(1 / score)


@pytest.mark.parametrize(
    "candidate",
    [
        Candidate({"name": "exponential", "c": 1e3, "k1": LINEAR}, 1.0),
        Candidate({"name": "inverse_multiquadric", "gamma": -9.0}, 1.0),
        Candidate(LINEAR, 1e9),
    ],
    ids=["overflow", "NaN", "no convergence"],
)
def test_a_failed_candidate_gets_the_worst_fitness(candidate):
    outcome = try_candidate(trial(), candidate)
    assert (outcome.error, outcome.score) == (np.inf, None)


def test_a_search_in_which_everything_fails_says_so(monkeypatch):
    monkeypatch.setattr(scoring, "solve", lambda *_: None)
    with pytest.raises(InputError, match="converged"):
        EvolvedSVC(**SMALL).fit(*rings())


def test_a_winner_that_fails_on_more_beats_is_kept_as_it_was_scored(monkeypatch):
    solve = final.solve
    monkeypatch.setattr(
        final, "solve", lambda matrix, *rest: None if len(matrix) > 60 else solve(matrix, *rest)
    )
    assert EvolvedSVC(search_beats=60, **SMALL).fit(*rings()).summary_["training_beats"] == 60


def test_pairs_are_measured_once_and_no_candidate_is_scored_twice(monkeypatch):
    tried, measured = [], []
    monkeypatch.setattr(
        search, "try_candidate", lambda shared, one: tried.append(one.key) or try_candidate(shared, one)
    )
    original = scoring.row_blocks
    monkeypatch.setattr(
        scoring, "row_blocks", lambda *shape: measured.append(len(shape) == 2) or original(*shape)
    )
    model = EvolvedSVC(population_size=10, generations=10, mutation_probability=0.02, n_jobs=2).fit(*rings())
    assert len(tried) == len(set(tried)) == model.summary_["candidates_scored"] < 100
    assert sum(measured) == 1


def test_it_learns_rings_and_reports_every_family():
    inputs, labels = rings(900)
    model = EvolvedSVC(fitness="macro_f1", search_beats=150, max_beats=450, **SMALL).fit(
        inputs[:700], labels[:700]
    )
    assert model.score(inputs[700:], labels[700:]) > 0.85
    assert model.summary_["training_beats"] == 450
    families = json.loads(json.dumps(model.details_, allow_nan=False))["families"]
    assert {row["family"] for row in families} == {*FAMILIES, "composition"}
    assert model.summary_["kernel"] in [row["formula"] for row in families[:3]]
    assert model.summary_["family_scores"]["linear"] < 0.6
    confidence = model.predict_proba(inputs[700:]).max(axis=1).mean()
    assert confidence == pytest.approx(model.score(inputs[700:], labels[700:]), abs=0.1)


def test_random_search_shares_the_first_generation_and_the_budget():
    ga, random = (EvolvedSVC(search=search, **SMALL).fit(*rings()) for search in ("ga", "random"))
    assert ga.curve_[0] == random.curve_[0]
    assert ga.details_ != random.details_
    assert ga.summary_["candidates_scored"] <= random.summary_["candidates_scored"] <= 13 + 4 * 6


def test_resuming_and_threads_change_nothing():
    inputs, labels = rings()

    def result(monitor=None, n_jobs=1):
        model = EvolvedSVC(n_jobs=n_jobs, search_beats=100, **SMALL).fit(inputs, labels, monitor=monitor)
        return model.predict_proba(inputs).tobytes(), model.curve_, model.summary_

    checkpoint = Checkpoint()
    assert result(checkpoint) == result(checkpoint) == result(n_jobs=3)


def test_a_beat_that_overflows_the_kernel_still_gets_probabilities():
    kernel = {"name": "exponential", "c": 1.0, "k1": LINEAR}
    model = final.train_model(Candidate(kernel, 1.0), trial().train, 3)
    np.testing.assert_allclose(model.probabilities(1e6 * X).sum(axis=1), 1)


@pytest.mark.parametrize(
    "damage",
    [
        {"kernel": {"name": "eval"}},
        {"kernel": {"name": "gaussian"}},
        {"kernel": {"name": "polynomial", "gamma": 1, "offset": 1, "degree": 10**9}},
        {"n_classes": 4},
    ],
    ids=str,
)
def test_a_damaged_model_is_refused(damage):
    with pytest.raises(ValueError, match=r"no known form|do not match"):
        replace(final.train_model(Candidate(GAUSSIAN, 1.0), trial().train, 3), **damage)
