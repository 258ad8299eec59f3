"""Where the page's files are, for the server and for a report, which carries some of them."""

from importlib.util import find_spec
from pathlib import Path

from .errors import NotFound

WEB = Path(__file__).parent / "web"


def plotly_script() -> bytes:
    spec = find_spec("plotly")
    if not (spec and spec.origin):
        raise NotFound("Charts need the plotly package, which is not installed.")
    return (Path(spec.origin).parent / "package_data" / "plotly.min.js").read_bytes()
