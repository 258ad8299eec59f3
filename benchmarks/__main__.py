"""Run the benchmarks that are named, or all of them."""

import importlib
import os
import platform
import sys

NAMES = ("turn", "load", "query", "databases", "review", "ingest", "search", "figures")

if unknown := set(sys.argv[1:]) - set(NAMES):
    sys.exit(f"There is no benchmark named {unknown.pop()}. They are: {', '.join(NAMES)}.")
print(
    f"Python {platform.python_version()} on {platform.system()} {platform.machine()}, {os.cpu_count()} cores"
)
for name in sys.argv[1:] or NAMES:
    module = importlib.import_module(f"benchmarks.{name}")
    print(f"\n== {name}: {(module.__doc__ or '').splitlines()[0]}", flush=True)
    module.main()
