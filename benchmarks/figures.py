"""The figure check's errors and time, on the model-written and model-labelled answers in `prose/`."""

import json
import statistics
import sys
import time
from collections import Counter
from pathlib import Path

from api.analysis.figures import Evidence, check_figures

from .faults import false_figures, wrong_names

PROSE = Path(__file__).parent / "prose"
ERRORS = {
    "true": "true answers with an alarm",
    "wrong": "false figures missed",
    "wrong_name": "wrong names, periods and directions missed",
}


def output_of(result):
    """The result as a tool gives it. The sets have no types, so the cells decide."""
    columns = [
        {"name": name, "type": "VARCHAR" if any(isinstance(cell, str | bool) for cell in cells) else "DOUBLE"}
        for name, *cells in zip(result["columns"], *result["rows"], strict=True)
    ]
    return {
        "result_id": "r1",
        "sql": result["sql"],
        "columns": columns,
        "rows": result["rows"],
        "truncated": False,
    }


def alarms_in(answer, result):
    evidence = [Evidence(output_of(one)) for one in (result, *result.get("more_results", ()))]
    figures = check_figures(answer, result["question"], evidence)
    return [figure for figure in figures if figure["status"] == "unverified"]


def answers_in(paths):
    """Each answer's versions by label, with its result."""
    for path in paths:
        for result in json.loads(path.read_text(encoding="utf-8"))["results"]:
            yield from ((versions, result) for versions in result["answers"])


def _rate(errors, count):
    return f"{errors:,} of {count:,} ({errors / count:.1%})"


def score_labelled(paths):
    counts, errors, contradicted, seconds = Counter(), Counter(), Counter(), []
    for versions, result in answers_in(paths):
        for label in ERRORS.keys() & versions.keys():
            started = time.process_time()
            alarms = alarms_in(versions[label], result)
            seconds.append(time.process_time() - started)
            counts[label] += 1
            errors[label] += bool(alarms) == (label == "true")
            contradicted[label] += any(alarm["reason"] == "contradicted" for alarm in alarms)
    print(f"  CPU time: {1000 * statistics.median(seconds):.1f} ms median, {1000 * max(seconds):.0f} at most")
    for label in filter(counts.get, ERRORS):
        rate = _rate(errors[label], counts[label])
        print(f"  {ERRORS[label]}: {rate}; {contradicted[label]} called contradicted")


def score_faulty_copies(paths, faults):
    """An answer with a false alarm is left out, as all its copies would count as caught."""
    counts, missed = Counter(), Counter()
    for versions, result in answers_in(paths):
        if "true" in versions and not alarms_in(versions["true"], result):
            for kind, copy in faults(versions["true"], result):
                counts[kind] += 1
                missed[kind] += not alarms_in(copy, result)
    if counts:
        print(
            f"  copies with {faults.__name__.replace('_', ' ')} missed: {_rate(missed.total(), counts.total())}"
        )
    for kind, count in counts.most_common():
        print(f"    {kind}: {_rate(missed[kind], count)}")


def main(paths=()):
    """Score the given sets together, or else the development sets and then the held-out ones."""
    groups = {group: sorted(PROSE.glob(f"{group}*.json")) for group in ("development", "held_out")}
    for group, sets in ({"given": paths} if paths else groups).items():
        print(f"The {group} sets")
        score_labelled(sets)
        if group != "development":
            score_faulty_copies(sets, false_figures)
            score_faulty_copies(sets, wrong_names)


if __name__ == "__main__":
    main([Path(name) for name in sys.argv[1:]])
