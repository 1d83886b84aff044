from itertools import pairwise

from ecgpipe.report.canvas import Gallery
from ecgpipe.report.network_figure import NAMED_INPUTS, depths, draw_network
from ecgpipe.report.runs import LearnerRun, network_facts


def run_of(columns, hidden, links):
    nodes = [{"kind": "input", "inputs": [column, column]} for column in columns]
    nodes += [{"kind": "hidden"}] * hidden + [{"kind": "output", "class": label} for label in (0, 1)]
    network = {
        "nodes": [{"id": number, **node} for number, node in enumerate(nodes)],
        "links": [{"from": source, "to": target, "weight": weight} for source, target, weight in links],
    }
    names = [f"q_depth V{column}" for column in range(30)]
    return LearnerRun("neat", {"network": network, "input_names": names}, ["a", "$b$"])


def drawn(run):
    gallery = Gallery("study")
    draw_network(gallery, run, ["waves"])
    return gallery.figures[0]


def test_depth_is_the_longest_chain_and_loops_add_none():
    kinds = {0: "input", 1: "hidden", 2: "hidden", 3: "hidden", 4: "output"}
    pairs = [(0, 1), (0, 2), (0, 3), (2, 3), (1, 2), (3, 1), (2, 2), (3, 4)]
    assert depths(kinds, [{"from": source, "to": target} for source, target in pairs]) == {
        n: n for n in kinds
    }


def test_a_deep_network_shows_its_depth_its_key_and_what_is_left_unnamed():
    chain = [(source, target, 1.0) for source, target in pairwise(range(30, 54))]
    figure = drawn(run_of(range(30), 23, chain + [(n, 30 + n % 23, 30.0 - n) for n in range(30)]))
    assert figure["title"] == "study: neat, 53 connections, 23 hidden neurons, depth 23"
    for text in ("Q depth in V0", f"and {30 - NAMED_INPUTS} weaker inputs", "negative weight", "$b$"):
        assert text in figure["svg"]
    assert f"Q depth in V{NAMED_INPUTS}" not in figure["svg"]


def test_the_two_parts_of_one_input_are_one_input():
    run = run_of([7, 7, 2], 0, [(0, 3, 1.0), (1, 3, -2.0), (2, 4, 1.0)])
    assert network_facts([run])["neat"]["inputs"] == [("q_depth V7", 0.75), ("q_depth V2", 0.25)]
    assert drawn(run)["svg"].count("Q depth in V7") == 1


def test_a_network_with_no_connections_is_drawn():
    assert drawn(run_of([], 0, []))["title"] == "study: neat, 0 connections, no hidden neuron"
