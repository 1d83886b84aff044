"""What `ecgpipe evaluate` and `ecgpipe crossval` print."""

from collections.abc import Mapping

from ecgpipe.report.tables import escaped, markdown, number, source_score, with_interval
from ecgpipe.scoring.metrics import Metrics, Scored

_PROBLEMS_SHOWN = 20


def _headline(metrics: Metrics) -> str:
    return with_interval(*(metrics["headline"][key] for key in ("test", "test_low", "test_high")))


def evaluation_text(scored: Scored, metrics: Metrics) -> str:
    size, records = metrics["test_size"], scored.records
    leads = ", ".join(
        f"{name} in {count:,}" for name, count in records["leads"].value_counts().items() if name
    )
    simulated = " The model was trained on simulated data." * scored.description.simulated
    scores = (metrics.get("test_records") or metrics["test"])["per_class"]
    classes = [
        {
            "Class": name,
            "Precision": number(own["precision"]),
            "Recall": number(own["recall"]),
            "F1": number(own["f1"]),
            "AUC": number(own["auc"]),
            "Count": f"{own['support']:,}",
        }
        for name, own in scores.items()
    ]
    truths, calls, counts = scored.confusion()
    matrix = [
        {"Truth, and called:": truth, **{call: f"{count:,}" for call, count in zip(calls, row, strict=True)}}
        for truth, row in zip(truths, counts, strict=True)
    ]
    parts = [
        f"{escaped(scored.measure.name)}: {_headline(metrics)}",
        f"The interval is 95%, over {size['patients']:,} patients with {size['records']:,} records. "
        f"Leads read: {leads}.{simulated}",
        markdown(classes),
        markdown(matrix),
    ]
    if len(bad := records[records["problem"] != ""]):
        lines = [f"  {row.record}: {row.problem}" for row in bad.head(_PROBLEMS_SHOWN).itertuples()]
        parts.append("\n".join([f"Unreadable records, which count as misses: {len(bad):,}", *lines]))
    return "\n\n".join(parts)


def crossval_text(results: Mapping[str, Scored]) -> str:
    rows = []
    for name, scored in results.items():
        metrics, measure = scored.metrics(), scored.measure
        key = "auc" if measure.kind == "record_auc" else "f1"
        classes = measure.rows(scored.outcome).scores(scored.description.classes)["per_class"]
        rows.append(
            {
                "Learner": name,
                f"{measure.name} (95% interval)": _headline(metrics),
                **{f"{key.upper()} {label}": number(own[key]) for label, own in classes.items()},
                **{source: source_score(own) for source, own in metrics.get("test_sources", {}).items()},
            }
        )
    description = next(iter(results.values())).description
    simulated = ", simulated data" * description.simulated
    return f"{description.study}{simulated}: each patient scored by a model that never saw them\n\n{markdown(rows)}"
