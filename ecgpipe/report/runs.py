"""What each learner's training found. Where records have several labels, a learner ran once for each."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any


@dataclass(frozen=True)
class LearnerRun:
    learner: str
    details: dict[str, Any]
    classes: list[str]
    """The class of each output."""
    label: str = ""
    label_number: int = 0

    @property
    def title(self) -> str:
        return f"{self.learner} for {self.label}" if self.label else self.learner

    @property
    def suffix(self) -> str:
        """It tells the files of several labels apart. A label itself is the user's text, and no file name."""
        return f"-{self.label_number + 1}" if self.label else ""

    @cached_property
    def network(self) -> dict[str, Any]:
        """Its nodes and links. A search may split an input in two at a threshold, but here it is one node."""
        nodes, links = (self.details["network"][key] for key in ("nodes", "links"))
        first: dict[int, int] = {}
        merged = {
            node["id"]: first.setdefault(node["inputs"][0], node["id"])
            for node in nodes
            if node["kind"] == "input"
        }
        return {
            "nodes": nodes,
            "links": [link | {"from": merged.get(link["from"], link["from"])} for link in links],
        }

    def input_name(self, node: Mapping[str, Any]) -> str:
        return self.details["input_names"][node["inputs"][0]]

    def input_strengths(self) -> Counter[int]:
        """For each input node that is connected, its share of the absolute weight that leaves the inputs."""
        network = self.network
        inputs = {node["id"] for node in network["nodes"] if node["kind"] == "input"}
        weights: dict[int, float] = {}
        for link in network["links"]:
            if link["from"] in inputs:
                weights[link["from"]] = weights.get(link["from"], 0) + abs(link["weight"])
        total = sum(weights.values()) or 1
        return Counter({node: weight / total for node, weight in weights.items()})


def runs_of(details: Mapping[str, dict[str, Any]], classes: list[str]) -> list[LearnerRun]:
    runs = []
    for learner, own in details.items():
        if "labels" in own:
            each = enumerate(own["labels"].items())
            runs += [
                LearnerRun(learner, found, ["absent", label], label, number)
                for number, (label, found) in each
            ]
        else:
            runs.append(LearnerRun(learner, own, classes))
    return runs


def network_facts(runs: list[LearnerRun]) -> dict[str, dict[str, Any]]:
    """For each learner that evolves a network: its inputs and their shares of the weight, strongest first."""
    facts = {}
    for learner in dict.fromkeys(run.learner for run in runs if "network" in run.details):
        own = [run for run in runs if run.learner == learner]
        shares: dict[str, float] = {}
        for run in own:
            nodes = {node["id"]: node for node in run.network["nodes"]}
            for node, share in run.input_strengths().items():
                name = run.input_name(nodes[node])
                shares[name] = shares.get(name, 0) + share / len(own)
        facts[learner] = {"inputs": sorted(shares.items(), key=lambda each: -each[1])}
    return facts


def tables_of(runs: list[LearnerRun], key: str) -> list[dict[str, Any]]:
    """The table of trials under `key` in each run that has one, with what the run kept and by which rule."""
    return [
        {
            "title": run.title,
            "label": run.label,
            "rows": run.details[key],
            "kept": run.details["search"],
            **{rule: run.details.get(rule) for rule in ("measure", "tolerance")},
        }
        for run in runs
        if key in run.details
    ]
