"""Speed and memory. `scripts/benchmark` runs these, and docs/performance.md holds their figures."""
