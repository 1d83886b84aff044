import pytest

from ecgpipe.report.answers import answers
from ecgpipe.report.leaderboard import Board
from ecgpipe.report.tables import paired_difference

SECTION = {
    "leads": ["I", "II", "V2"],
    "representation": ["waves"],
    "input_count": 55,
    "networks": {"neat": {"inputs": [["q_depth V2", 0.7], ["r_height II", 0.3]]}},
    "kernels": [],
    "lengths": [],
}


def said(verdicts=("within noise", "worse", "within noise"), **section):
    learners = [("champion", 0.9, 5000), ("backprop", 0.897, 3000), ("ga", 0.896, 20), ("neat", 0.893, 60)]
    metrics = {
        name: {
            "headline": {"measure": "AUC by record", "test": score, "test_low": 0.8, "test_high": 0.95},
            "model_size": size,
            "test_size": {"patients": 40},
            "search": {"shares": {"backprop": 0.5, "neat": 0.5}},
        }
        for name, score, size in learners
    }
    comparison = {
        name: {"verdict": verdict, "difference_low": -0.02, "difference_high": -0.0002}
        for name, verdict in zip(metrics, ["best", *verdicts], strict=True)
    }
    return {
        answer.question: answer.text
        for answer in answers(Board("s", metrics, comparison, ""), SECTION | section)
    }


@pytest.mark.parametrize(
    ("verdicts", "text"),
    [
        (["within noise"] * 3, "No. With 40 test patients, every learner is within noise of the best."),
        (
            ["worse"] * 3,
            "every other learner is worse. The closest, backprop, differs by -0.020 to -0.00020.",
        ),
        (
            ["within noise", "worse", "within noise"],
            "backprop and neat cannot be told from champion. Only ga is",
        ),
    ],
)
def test_whether_the_difference_is_real(verdicts, text):
    assert text in said(verdicts)["Is the difference real?"]


def test_the_smallest_model_that_is_enough_is_not_clearly_worse():
    assert said()["How small a model is enough?"] == (
        "The smallest model that is not clearly worse than the best is neat, which scores 0.893 with 60 learned "
        "numbers. That is 1/50 of the size of backprop. "
        "The smallest of all is ga, which scores 0.896 with 20 learned numbers."
    )


def test_inputs_are_in_plain_words_with_the_leads_left_out():
    assert said()["Which inputs and leads does it read?"].endswith(
        "neat reads 2 of them, and gives most weight to: Q depth in V2; R height in II. It has no input from I."
    )


def test_a_kernel_that_won_only_the_final_is_explained():
    rows = [{"family": "linear", "formula": "x·y", "C": 1}, {"family": "gaussian", "formula": "exp", "C": 2}]
    table = {"title": "svm_ga", "rows": rows, "kept": {"kernel": "exp", "C": 2}}
    assert said(kernels=[table])["Which kernel won?"].startswith(
        "svm_ga kept the gaussian kernel exp, with C = 2. Another led the search"
    )


def test_the_kept_length_is_set_against_the_best():
    rows = [
        {"learner": "ga", "length": n, "validation_macro_f1": score} for n, score in [(401, 0.8), (26, 0.795)]
    ]
    table = {"title": "downsample", "rows": rows, "kept": {"learner": "ga", "length": 26, "rate_hz": 31.25}}
    assert said(lengths=[table])["How short can a beat be?"] == (
        "downsample kept 26 values of each lead's beat, as if sampled at 31 Hz. "
        "Its validation macro F1 is 0.795, against 0.800 at best, with 401 values."
    )


def test_the_best_has_no_difference_from_itself():
    assert paired_difference({"difference_low": 0.0, "difference_high": 0.0}) == ""
