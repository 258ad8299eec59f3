"""Words such as "better" and "faster", whose direction depends on the column that they are said of."""

import re
from collections.abc import Sequence

from .sheet import Measure

_GOOD = re.compile(
    r"(?i)revenue|sales|profit|margin|income|units|orders|score|rating|yield|conversion|gross|pass|attend|occup|on_time"
)
_BAD = re.compile(
    r"(?i)loss|defect|churn|attrition|delay|wait|(?<![a-z])late|error|cancel|scrap|complain|downtime|no_show|bounce"
)
_DURATION = re.compile(
    r"(?i)(?<![a-z])(?:ms|secs?|seconds|mins?|minutes|hrs|hours|days|duration|latency)$|days_to"
)
_GRADED = re.compile(
    r"\b(?:better|worse|faster|slower|quicker)\b(?= than|[,.]| \()|\b(?:improved|worsened)\b"
)
_OF_A_MOVE = re.compile(
    r"\b(?:gr[eo]w|r[io]s|f[ae]ll|increas|declin|climb|drop|s[oe]l[dl])\w*(?: \w+){0,3} \Z"
)
# Each is as long as the word that it stands for, so that every position stays the same.
_PLAIN = {
    5: ("above", "lower"),
    6: ("higher", "lesser"),
    7: ("greater", "smaller"),
    8: ("increase", "decrease"),
}


def goodness(measure: Measure) -> int:
    """1 if the best is the highest, -1 if it is the lowest, and 0 if it may be either."""
    return bool(_GOOD.search(measure.name)) - bool(_BAD.search(measure.name))


def is_a_duration(measure: Measure) -> bool:
    return bool(_DURATION.search(measure.name))


def with_plain_comparatives(text: str, measures: Sequence[Measure]) -> str:
    """The text with "higher" for "slower", and so on, where the columns leave no doubt of the direction."""
    slower = any(map(is_a_duration, measures))
    signs = {goodness(measure) for measure in measures} - {0}
    better = signs.pop() if len(signs) == 1 and not (slower and 1 in signs) else 0

    def plain(word: re.Match[str]) -> str:
        sign = {"bet": better, "imp": better, "wor": -better, "slo": slower}.get(word[0][:3], -slower)
        is_of_a_move = _OF_A_MOVE.search(text, max(0, word.start() - 40), word.start())
        return _PLAIN[len(word[0])][sign < 0] if sign and not is_of_a_move else word[0]

    return _GRADED.sub(plain, text)
