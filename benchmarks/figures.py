"""The figure check's errors and time, on the model-written and model-labelled answers in `prose/`."""

import json
import statistics
import sys
import time
from collections import Counter
from pathlib import Path

from api.analysis.figures import Evidence, check_figures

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


def checked(path):
    """Each answer's label, text and unverified figures, with the CPU seconds that its check took."""
    for result in json.loads(path.read_text(encoding="utf-8"))["results"]:
        for versions in result["answers"]:
            for label in ERRORS.keys() & versions.keys():
                started = time.process_time()
                evidence = [Evidence(output_of(one)) for one in (result, *result.get("more_results", ()))]
                figures = check_figures(versions[label], result["question"], evidence)
                alarms = [figure for figure in figures if figure["status"] == "unverified"]
                yield label, versions, alarms, time.process_time() - started


def score(path):
    tally, seconds = Counter(), []
    for label, _, alarms, spent in checked(path):
        tally[label] += 1
        tally[label, "errors"] += bool(alarms) == (label == "true")
        tally[label, "contradicted"] += any(alarm["reason"] == "contradicted" for alarm in alarms)
        seconds.append(spent)
    print(
        f"{path.stem}: {1000 * statistics.median(seconds):.1f} ms an answer, {1000 * max(seconds):.0f} at most"
    )
    for label, error in ERRORS.items():
        if tally[label]:
            print(
                f"  {error}: {tally[label, 'errors']} of {tally[label]} ({tally[label, 'errors'] / tally[label]:.0%}); "
                f"{tally[label, 'contradicted']} called contradicted"
            )
    return tally


def main(paths=()):
    return {path.stem: score(path) for path in paths or sorted(PROSE.glob("*.json"))}


if __name__ == "__main__":
    main([Path(name) for name in sys.argv[1:]])
