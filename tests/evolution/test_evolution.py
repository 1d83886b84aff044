import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from ecgpipe.evolution import pareto
from ecgpipe.evolution.breeding import breed
from ecgpipe.evolution.loop import Leader, evolve
from ecgpipe.evolution.selection import rank_odds, roulette_odds, select, survivors
from ecgpipe.evolution.variation import blend, complement, draw_cuts, k_point, noise, perturb
from tests.learners.networks import Checkpoint

ERRORS = np.array([2.0, 1.0, 4.0])


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_odds():
    assert_allclose(roulette_odds(ERRORS), [2 / 7, 4 / 7, 1 / 7])
    assert_allclose(rank_odds(ERRORS), [2 / 6, 3 / 6, 1 / 6])


def test_roulette_copes_with_perfect_and_failed_candidates():
    assert_allclose(roulette_odds(np.array([0, 1, np.inf])), [1, 0, 0], atol=1e-9)
    assert_allclose(roulette_odds(np.array([np.inf, np.inf])), [0.5, 0.5])


@pytest.mark.parametrize(
    ("method", "odds"),
    [
        ("roulette", [2 / 7, 4 / 7, 1 / 7]),
        ("rank", [2 / 6, 3 / 6, 1 / 6]),
        ("tournament", [3 / 9, 5 / 9, 1 / 9]),
    ],
)
def test_parents_are_drawn_by_their_odds(method, odds, rng):
    assert_allclose(
        np.bincount(select(ERRORS, 40_000, method, rng, tournament_size=2)) / 40_000, odds, atol=0.01
    )


def test_survivors():
    errors = np.array([5, 1, 4, 2, 3])
    assert survivors(errors, 2, "generational").tolist() == [1, 3]
    assert survivors(errors, 0, "generational").tolist() == []
    assert survivors(errors, 0, "steady_state").tolist() == [1, 3, 4, 2]
    assert survivors(errors, 9, "generational").tolist() == [1, 3, 4, 2]


def test_k_point_crossover():
    first, second = k_point(np.arange(6), np.arange(10, 16), np.array([1, 3, 5]))
    assert (first.tolist(), second.tolist()) == ([0, 11, 12, 3, 4, 15], [10, 1, 2, 13, 14, 5])


@pytest.mark.parametrize(("length", "points", "drawn"), [(10, 3, 3), (4, 3, 3), (3, 5, 2), (1, 2, 0)])
def test_cuts_are_distinct_and_reach_every_gap(length, points, drawn, rng):
    cuts = draw_cuts(length, points, 200, rng)
    assert cuts.shape == (200, drawn)
    assert (np.diff(cuts) > 0).all()
    assert set(cuts.flat) == set(range(1, length))


def test_blend():
    assert_allclose(blend(np.array([0, 4]), np.array([8, 0]), 0.25), [[6, 1], [2, 3]])


@pytest.mark.parametrize(
    ("distribution", "quartile"),
    [("normal", 0.6745), ("uniform", 0.5), ("laplace", np.log(2)), ("cauchy", 1)],
)
def test_noise_is_symmetric_and_of_scale_one(distribution, quartile, rng):
    quartiles = np.quantile(noise(distribution, 50_000, rng), [0.25, 0.5, 0.75])
    assert_allclose(quartiles, [-quartile, 0, quartile], atol=0.03)


def test_perturb_changes_a_share_of_genes_by_their_scales(rng):
    genes = np.ones((20_000, 2))
    perturb(genes, 0.1, np.array([1, 10]), "uniform", rng)
    assert_allclose((genes != 1).mean(axis=0), 0.1, atol=0.01)
    assert_allclose(np.abs(genes - 1).max(axis=0), [1, 10], rtol=0.01)


def test_complement(rng):
    assert complement(np.array([0, 3, 9]), 1, rng, base=10).tolist() == [9, 6, 0]
    assert complement(np.array([0, 1]), 1, rng).tolist() == [1, 0]
    assert complement(np.array([0, 1]), 0, rng).tolist() == [0, 1]


@pytest.mark.parametrize("crossover", ["k_point", "blend"])
def test_a_brood_knows_its_parents(crossover, rng):
    population = rng.standard_normal((6, 8))
    brood = breed(population, np.ones(6), 7, rng, crossover=crossover, points=2)
    assert brood.children.shape == (7, 8)
    assert (brood.shares < 1).any(axis=1).all()
    assert_allclose(
        brood.children, brood.shares * population[brood.first] + (1 - brood.shares) * population[brood.second]
    )


def test_blocks_stay_whole_and_digits_stay_digits(rng):
    population = np.array([[0] * 5, [1] * 5])
    children = breed(population, np.ones(2), 100, rng, blocks=np.array([3, 2])).children
    assert children.dtype == population.dtype
    assert {"".join(map(str, child)) for child in children} == {"00000", "00011", "11100", "11111"}


def test_parents_that_do_not_cross_are_copied(rng):
    population = rng.standard_normal((6, 8))
    brood = breed(population, np.ones(6), 6, rng, crossover="blend", probability=0)
    assert_array_equal(brood.children, population[brood.first])


class Scripted:
    """Meets the given errors in turn, and reuses its state's buffer as real searches do."""

    def __init__(self, *errors):
        self.errors = errors

    def start(self, rng):
        return [0, rng.random()]

    def advance(self, state, rng):
        state[:] = state[0] + 1, rng.random()
        return state

    def leader(self, state):
        return Leader(state, self.errors[state[0]], {"draw": state[1]})


def test_the_loop_keeps_the_first_best_and_a_row_for_each_step(rng):
    run = evolve(Scripted(5, 2, np.nan, 2, 3), 4, rng)
    assert (run.best[0], run.best_step, run.error) == (1, 1, 2)
    assert [row["step"] for row in run.history] == [0, 1, 2, 3, 4]


def test_patience_counts_steps_since_the_best(rng):
    assert len(evolve(Scripted(5, 6, 4, 4, 4, 1), 5, rng, patience=2).history) == 5


def test_a_resumed_loop_carries_on_its_random_numbers(rng):
    checkpoint, search = Checkpoint(), Scripted(5, 4, 3, 2, 1)
    whole = evolve(search, 4, rng, checkpoint)
    assert evolve(search, 4, np.random.default_rng(99), checkpoint).history == whole.history
    assert checkpoint.updates == 2


def test_the_front_and_what_is_built_on_it():
    errors, sizes = np.array([0.5, 0.2, 0.8, 0.21, 0.5, 0.6]), np.array([10, 100, 1, 90, 20, 30])
    assert pareto.front(errors, sizes).tolist() == [2, 0, 3, 1]
    assert pareto.best_first(errors, sizes).tolist() == [2, 1, 0, 3, 4, 5]
    assert pareto.thinned_front(errors, sizes, 2).tolist() == [2, 0, 1]
    assert [pareto.smallest_within(errors, sizes, tolerance) for tolerance in (0, 0.02, 1)] == [1, 3, 2]
    assert pareto.hypervolume(errors[:3], sizes[:3], 1, 1000) == pytest.approx((0.2 + 0.5 + 0.8) / 3)


def test_the_front_agrees_with_comparing_every_pair():
    rng = np.random.default_rng(0)
    for _ in range(50):
        points = rng.integers(8, size=(20, 2))
        beaten = ((points[:, None] <= points).all(axis=2) & (points[:, None] < points).any(axis=2)).any(
            axis=0
        )
        found = points[pareto.front(*points.T)]
        assert sorted(map(tuple, found)) == sorted(set(map(tuple, points[~beaten])))
