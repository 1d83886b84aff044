"""Models that a release wrote keep loading, and keep their predictions. Never regenerate these files."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ecgpipe import load_model

STORED = Path(__file__).parents[1] / "stored"


@pytest.mark.parametrize("name", ["format1-every-kind", "format1-downsample"])
def test_a_stored_model_predicts_as_it_did(name):
    signal = np.load(STORED / "simulated-250hz.npy")
    table = load_model(STORED / f"{name}.safetensors").predict_signal(signal, 250)
    pd.testing.assert_frame_equal(table, pd.read_csv(STORED / f"{name}.csv"), atol=0.002)


@pytest.mark.parametrize(
    ("name", "signal", "fs"),
    [("format2-beats", "simulated-250hz", 250), ("format2-records", "simulated-twelve-leads-100hz", 100)],
)
def test_the_inputs_of_format_2_keep_their_meaning(name, signal, fs):
    """These models have random weights on every input of the parts that format 2 added."""
    table = load_model(STORED / f"{name}.safetensors").predict_signal(np.load(STORED / f"{signal}.npy"), fs)
    pd.testing.assert_frame_equal(table, pd.read_csv(STORED / f"{name}.csv"), atol=0.002)
