"""Fill in the tables of the README and of docs/results.md from metrics/. `make results` runs this."""

import json
import re
from pathlib import Path

from ecgpipe.report.tables import markdown, number, with_interval

ROOT = Path(__file__).parents[1]
PAGES = (ROOT / "README.md", ROOT / "docs/results.md")


def read(name):
    return json.loads((ROOT / "metrics" / f"{name}.json").read_bytes())


def whole(metrics):
    headline = metrics["headline"]
    scores = {"score": headline["test"], "low": headline["test_low"], "high": headline["test_high"]}
    return {**scores, **metrics["test_size"], **metrics.get("test_records", metrics["test"])}


def headline_table():
    def row(study, classified, scores, measure, published):
        return {
            "Study": study,
            "What is classified": classified,
            "Test patients": f"{scores['patients']:,}",
            "Champion (95% interval)": f"{measure} {with_interval(scores['score'], scores['low'], scores['high'])}",
            "Published, and how its protocol differs": published,
        }

    beats, rhythm = read("arrhythmia/champion")["test_sources"], read("rhythm/champion")
    ec57 = number(read("ec57")["mitdb"]["mean_f1"])
    diagnosis, infarction, holter, leaky = (
        whole(read(f"{study}/champion")) for study in ("diagnosis", "infarction", "holter", "holter_by_beat")
    )
    return markdown(
        [
            row(
                "arrhythmia",
                "Beats of MIT-BIH's DS2, as normal, supraventricular or ventricular",
                beats["mitdb"],
                "Mean F1",
                "0.873 (Sáenz-Cogollo and Agelli 2020), trained on DS1 alone. We also train on svdb, and count the "
                f"detector's errors. Under wfdb's EC57 comparison ours is {ec57}",
            ),
            row("", "The same, in svdb", beats["svdb"], "Mean F1", "None for this split"),
            row(
                "rhythm",
                "Handheld records, as normal, atrial fibrillation or other",
                whole(rhythm),
                "Mean F1",
                "0.83 for the Challenge's winners (Clifford 2017), on its hidden test set. Ours is a part of its "
                "training set, so the two do not compare directly",
            ),
            row(
                "",
                "The same model on another device: PTB-XL's lead I",
                rhythm["external"]["ptb-xl"],
                "Mean F1",
                "None",
            ),
            row(
                "diagnosis",
                "Twelve-lead records, with any of five labels",
                diagnosis,
                "Mean AUC",
                "0.930 (Strodthoff 2021), from eleven times the records, and tested on fold 10 alone",
            ),
            row(
                "infarction", "Twelve-lead records, as infarction or anything else", infarction, "AUC", "None"
            ),
            row("holter", "Raw beats of unseen patients, in four classes", holter, "Macro F1", "None"),
            row(
                "holter_by_beat",
                "The same, with patients leaking from training",
                leaky,
                "Macro F1",
                "Papers with this protocol often report 99%",
            ),
        ]
    )


def detail_table():
    found = {}
    beats = read("arrhythmia/champion")["test_sources"]
    for source in ("mitdb", "svdb"):
        for name in "SV":
            found[f"arrhythmia: F1 of {name} in {source}"] = beats[source]["per_class"][name]["f1"]
        without = beats[source]["per_class"]["S"]["f1_without_largest_patient"]
        found[f"arrhythmia: F1 of S in {source}, without the patient who has most"] = without
    found["arrhythmia: share of normal handheld records with a V"] = beats["handheld"]["records_with"]["V"]
    found["arrhythmia: share with any ectopic beat"] = beats["handheld"]["records_with_any"]
    rhythm = read("rhythm/champion")
    for where, scores in (("test", rhythm["test"]), ("PTB-XL", rhythm["external"]["ptb-xl"])):
        found[f"rhythm: F1 of atrial fibrillation, {where}"] = scores["per_class"]["atrial_fibrillation"][
            "f1"
        ]
    for name, scores in read("diagnosis/champion")["test"]["per_class"].items():
        found[f"diagnosis: AUC of {name}"] = scores["auc"]
    infarction = read("infarction/champion")
    found["infarction: sensitivity"] = infarction["test_records"]["per_class"]["infarction"]["recall"]
    for name, group in infarction["test_subgroups"].items():
        title = f"infarction: share of {name.replace('_', ' ')} ({group['other']['records']} records) called infarction"
        found[title] = group["other"]["called"]["infarction"]
    return markdown([{"On test patients": name, "Champion": number(value)} for name, value in found.items()])


def refreshed(page):
    tables = {"headline": headline_table, "details": detail_table}
    return re.sub(
        r"(?s)(<!-- (\w+) -->\n).*?(?=<!-- /\2 -->)",
        lambda marker: f"{marker[1]}\n{tables[marker[2]]()}\n\n",
        page.read_text("utf-8"),
    )


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(refreshed(page), "utf-8", newline="\n")
