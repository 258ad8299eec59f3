"""Making any value safe to send as JSON."""

import json
import math
from typing import Any


def json_safe(value: Any) -> Any:
    """JSON that a model's API and the browser's client both take: valid Unicode and finite numbers."""
    if isinstance(value, str):
        return (
            value if value.isascii() else value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        )
    if isinstance(value, float):
        return value if math.isfinite(value) else json.dumps(value)
    if isinstance(value, dict):
        # The AI SDK's client refuses a chunk that has a key named __proto__.
        return {f"{key} " if key == "__proto__" else json_safe(key): json_safe(v) for key, v in value.items()}
    if isinstance(value, (list, tuple)):
        return [json_safe(item) for item in value]
    return value if value is None or isinstance(value, int) else str(value)
