"""Both errors of the figure check, on seeded answers. The seed is not the one that the tests use."""

from tests.analysis.seeded_answers import measure


def main(seed: int = 2026) -> dict[str, dict[str, float]]:
    tally, report = measure(seed, results=1000), {}
    for kind in ("cell", "count", "total", "difference", "ratio", "share", "change", "all"):
        rates = {
            truth: tally[kind, f"{truth} flagged"] / tally[kind, truth] for truth in ("invented", "true")
        }
        report[kind] = rates
        print(
            f"{kind:<11} flagged: {rates['invented']:6.1%} of {tally[kind, 'invented']:>6,} invented, "
            f"{rates['true']:5.1%} of {tally[kind, 'true']:>6,} true"
        )
    return report


if __name__ == "__main__":
    main()
