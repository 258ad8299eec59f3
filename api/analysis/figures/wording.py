"""What the words around a figure say of it: which step gave it, and which way it went."""

import re
from dataclasses import dataclass
from functools import cached_property

from .claims import Claim
from .sheet import Measure
from .words import stems

ROSE = (
    r"(?<!make )(?<!makes )(?<!made )(?<!making )(?<!add )(?<!adds )(?<!adding )(?<!took )(?<!takes )(?<!ended )"
    r"(?<!-)up(?! to\b)|ris(?:e|es|en|ing)|rose|gr[eo]w(?:s|n|ing)?|increas\w+|jump\w*|"
    r"gain\w*|climb\w*|surg(?:e|es|ed|ing)|"
    r"rebound\w*|bounc\w+|recover\w*|soar\w*|spik\w+|uptick|lift|boost\w*|tumaas|lumaki|umakyat|pagtaas|dumami"
)
FELL = (
    r"(?<!breaks )(?<!break )(?<!broken )down|f[ae]ll(?:s|en|ing)?(?! (?:in|into|on|within|under|between)\b)|drop\w*|"
    r"decreas\w+|declin\w+|dip(?:s|ped|ping)?|sl[iu][pm]\w+|slid\w*|shr[aiu]nk\w*|plung\w+|plummet\w*|reduc\w+|eased|"
    r"cut|"
    r"bumaba|lumiit|bumagsak|pagbaba|nabawasan"
)
MORE = (
    r"more|higher|greater|larger|bigger|longer|above|ahead|clear(?= of)|exceed\w*|mas (?:mataas|malaki|marami|mahal)|"
    r"busier|warmer|hotter|wetter|pricier|heavier|stronger|out-?(?:s[eo]l[dl]|spen[dt]|earn|number|scor)\w*"
)
LESS = (
    r"less|lesser|fewer|lower|smaller|shorter|cheaper|below|behind|short|off(?= (?:the|its|their) )|trail\w*|"
    r"quieter|colder|cooler|drier|lighter|weaker|mas (?:mababa|maliit|kaunti|mura)"
)
_AGAINST = r"\s+(?:the\s+|its\s+|their\s+)?(?:budget|target|goal|plan|quota|forecast|average)"
_WAY = re.compile(
    rf"(?i)\b(?:(?P<rose>{ROSE})|(?P<fell>{FELL})|(?P<more>{MORE}|over(?={_AGAINST}|\s*\.?\s*$)|over(?:spen[dt]|r[au]n))"
    rf"|(?P<less>{LESS}|under(?={_AGAINST}|\s*\.?\s*$)|underspen[dt]))\b"
)
_HEDGE = re.compile(r"(?i)\b(?:(?:more|less|fewer) than|above|below|over|under|exceed\w*)\s*\Z")
_THRESHOLD = re.compile(r"(?i)(?<=\w )\s*(?:(?:more|less|fewer) than|above|below|over|under|exceed\w*) +\Z")
"""The end of "26 payments above", which goes with the next figure."""
QUALIFIED = re.compile(
    r"(?i)\b(?:one of|next|other|besides|not|never|(?:near\w*|almost)(?! \W?\d)|close|since|until|tied?|fourth|fifth|"
    r"remaining|rest|follow\w+|isa sa|sumunod|hindi|if|would)\b|n't"
)
"""Words that take back, or narrow, what a clause says of rank or direction."""
OF_A_STEP = re.compile(
    r"(?i)\b(?:gap|change|swing|growth|improve\w*|differ\w+|spread|range|margin|per|rate|ratio|return|relative|"
    r"over\w+|varia\w+|efficien\w+|profit\w*|averag\w+|volatil\w+|consistent|stable|net|share|percent\w*)\b"
)
"""Words for a quantity that may be worked out from the columns, and then ranks the rows in another order."""
_NOUN = (
    r"(?!(?:an?|and|at|by|each|for|from|in|is|o[fnr]|per|than|the|to|was|with|not|over|under|above|below|"
    r"sa|ng|kada|bawat)\b)[a-z][\w-]*"
)
_UNIT = re.compile(rf" +{_NOUN}(?: +(?!\w+ed\b){_NOUN}){{0,2}}")
_TITLE = re.compile(
    rf"(?i)\b((?:{_NOUN} +)?{_NOUN})(?: +(?:of|was|is|at)\b)?[ :(|]*(?:about |roughly |only )?\Z"
)
_BETWEEN = re.compile(r"(\bbetween [^,;]{1,60}? )and\b")
_AGAIN = re.compile(r"(?: [a-z]+)?[\s,]*(?:\(|or?\s)\s*(?:about|roughly)?\s*")
_ELLIPSIS = re.compile(r"(?i)\b(?:from|to|against|versus|vs|compared|but|only)\b")
_CLAUSE = re.compile(r"(?i)[,;:|—]|\b(?:and|but|while|whereas|then|before|after|habang|pero)\b")
_COMPARES = (
    rf"\b(?:{ROSE}|{FELL}|{MORE}|{LESS}|growth|lead\w*|chang\w+|gap|differ\w+|spread|swing|margin|apart|separat\w+|"
    r"beat\w*|out[a-z]{4,}|improv\w+|[a-z]+er than|vs|versus|extra|added|los[et]s?|yoy|mom|profit|net|return|premium|"
    r"over(?:run|spen\w+)|variance|surplus|deficit|shortfall|left|remain\w*|not|fail\w*|un\w+ed|mas|agwat|pagitan|lamang|higit|hindi)\b"
    rf"|\b(?:over|under){_AGAINST}"
)
_CUES = {
    "difference": rf"{_COMPARES}|^[\w ]*\bbetween the\b",
    "change": rf"{_COMPARES}|^\s*to\s\W*$|\bby\s*$",
    "share": r"\b(?:share|account\w*|ma(?:kes?|de|king) up|represent\w*|contribut\w+|rate|margin|kabuuan\w*|"
    r"bahagi|of (?:the|all|total|its|their))\b|^\s*(?:of|ng)\b|%",
    "sum": r"\b(?:total\w*|sum\w*|(?:al)?together|combined?|both|overall|in all|rest|remaining|others?|across|"
    r"between them|add\w*|kabuuan\w*|lahat|pinagsama\w*)\b",
    "ratio": r"\b(?:per|each|apiece|averag\w+|mean|ratio|bawat|kada|in every|for every)\b|^\s*(?:\w+ )?(?:an? |/)\w",
    "mean": r"\b(?:averag\w+|avg|mean|typical\w*|per|each|bawat|kada|karaniwan\w*)\b|"
    r"\ban? (?:day|week|month|quarter|year)\b",
    "median": r"\bmedian\b",
    "rest": r"\b(?:rest|remain\w+|others?|else|excluding|without|outside|leav\w+|not|non|"
    r"apart from|iba\w*|natitira\w*)\b",
    "unnamed": r"\b(?:previous|prior|before|earlier|next|following|runner-up|second|"
    r"\w{3,}est|top|leader|bottom|peak|last|first)\b",
}
_CUE = {step: re.compile(cue, re.IGNORECASE) for step, cue in _CUES.items()}
_GAIN = re.compile(r"(?i)\b(?:(?:profit|gain|surplus) of|gained|improved|earn\w+|kumita|tumubo)\b")
_SIGNED = frozenset(stems("profit net income earnings margin balance"))
_LOSS = re.compile(
    r"(?i)\b(?:los[st]\w*|negative|minus|deficit|shortfall|refund\w*|credit\w*|return\w*|debit\w*|withdr\w+|spen[dt]\w*|"
    r"paid|expens\w+|costs?|outflows?|under\w*|over\w*|early|owe\w*|exceed\w*|miss\w+|red|sav\w+|lugi|nalugi|gastos|cut|contract\w+)\b"
)


@dataclass(frozen=True)
class Way:
    """A direction, and whether it is a move over time."""

    sign: int
    in_time: bool


def way_of(match: re.Match[str]) -> Way:
    return Way(1 if match["rose"] or match["more"] else -1, bool(match["rose"] or match["fell"]))


def ways_in(text: str) -> list[re.Match[str]]:
    return list(_WAY.finditer(text))


@dataclass(frozen=True)
class Wording:
    claim: Claim
    before: str
    """From the last figure, or the start of the sentence."""
    after: str
    """Up to the next figure, or the end of the sentence."""
    sentence: str
    header: str
    like: "Wording | None" = None
    """The last figure of its kind in the sentence, whose words it may go without: "$7 a unit, against $6"."""
    last: "Wording | None" = None
    """The figure before it in the sentence."""

    @cached_property
    def lead(self) -> str:
        """Its own clause, up to it."""
        return _HEDGE.sub("", _CLAUSE.split(_BETWEEN.sub(r"\1&", self.before).rstrip(" :|"))[-1])

    @cached_property
    def tail(self) -> str:
        """The rest of its own clause."""
        return re.split(r"[()]", _CLAUSE.split(_THRESHOLD.sub("", self.after).removeprefix(")"))[0])[0]

    @cached_property
    def near(self) -> frozenset[str]:
        return frozenset(stems(self.header or f"{self.lead} {self.tail}"))

    @cached_property
    def caption(self) -> frozenset[str]:
        """The words right by it that say what it is: "12 goals", "a budget of 12", "Total cost: 12"."""
        unit, title = _UNIT.match(self.tail), _TITLE.search(_HEDGE.sub("", self.before)[-60:])
        words = f"{self.header} {unit[0] if unit else title[1] if title else ''}"
        return frozenset(stems(f"{words} {words.replace('-', '')}"))

    @cached_property
    def cues(self) -> dict[str, float]:
        """How strongly each step is suggested: by its own clause, by its sentence, or not at all."""
        own = (self.tail, self.lead, self.header)
        cues = {
            step: 1
            if any(map(cue.search, own))
            else 0.4
            if cue.search(self.sentence.replace("%", ""))
            else 0.1
            for step, cue in _CUE.items()
        }
        if self.like and not self.way and not self.header and _ELLIPSIS.search(self.before):
            cues = {step: max(cue, self.like.cues[step]) for step, cue in cues.items()}
        if self.claim.kind == "points":
            cues["difference"] = 1
        if self.claim.sign or self.way:
            return cues | {"difference": 1, "change": 1, "share": 0.05, "sum": min(0.4, cues["sum"])}
        if re.match(r"\s*(?:of|ng)\b", self.tail) or re.search(
            r"(?i)\bshare\b", f"{self.lead} {self.header}"
        ):
            return cues | {"share": 1, "change": 0.05}
        return cues | {"share": max(0.4, cues["share"])}

    @cached_property
    def is_level(self) -> bool:
        """Whether it is where something went, as in "fell to 12", and not how far."""
        return bool(
            re.search(
                r"(?i)\b(?:to|from|at|with|sa|reach\w*|hit\w*)\s+(?:[a-z~]+\s+){0,2}\Z|\bthan\b(?!.*\bby\b)",
                self.lead + " ",
            )
        )

    @cached_property
    def way(self) -> Way | None:
        """The direction that its words give: "a 12% drop", "12 more than", "fell by 12"."""
        if re.search(r"(?i)\b(?:not|no|never|hindi)\b|n't", self.lead):
            return None
        following = _WAY.search(" ".join(self.tail.split()[:4]))
        if following and not re.search(r"(?i)\b(?:of|in|to|for|ng)\b", following.string[: following.start()]):
            return way_of(following)
        # In "up $385, or 33%", the percent says the same move again.
        is_again = (
            self.claim.kind == "percent" and _AGAIN.fullmatch(self.before) and not self.tail.strip(" .")
        )
        if is_again and self.last and self.last.claim.kind == "plain":
            return self.last.way
        preceding = ways_in(self.lead)
        return way_of(preceding[-1]) if preceding and not self.is_level else None

    @cached_property
    def is_supposed(self) -> bool:
        """Whether its sentence speaks of what might be, which no result can contradict."""
        return bool(re.search(r"(?i)\b(?:if|[wc]ould|should|might|assum\w+|kung)\b|'d\b", self.sentence))

    @cached_property
    def is_joint(self) -> bool:
        return bool(
            re.search(r"(?i)\b(?:together|combined|between them|jointly|pinagsama\w*)\b", self.sentence)
        )

    def suits(self, value: float, measure: Measure | None) -> bool:
        """Whether its sign, or its words, agree with the sign of this amount."""
        if self.claim.sign:
            return self.claim.sign * value >= 0
        if self.way and measure:
            is_a_move = measure.is_change and (self.way.in_time or measure.is_rate)
            if is_a_move or (self.way.in_time and measure.has_both_signs and self.claim.kind == "percent"):
                return self.way.sign * value >= 0
        if measure and (measure.words & _SIGNED or measure.has_both_signs) and self._says_loss:
            return value <= 0
        # Prose has too many ways to say "minus", so a missing sign counts only where the figure is plainly the value.
        is_named = measure and any(len(word) > 2 for word in measure.words & self.near)
        words = self.lead.split()
        is_plain = (
            is_named or self.header or len(words) < 3 or words[-1] in ("is", "was") or _GAIN.search(self.lead)
        )
        return value >= 0 or not is_plain or self.allows_negative

    @property
    def says_gain(self) -> bool:
        return bool(_GAIN.search(self.lead) and not _LOSS.search(self.lead))

    @property
    def _says_loss(self) -> bool:
        return bool(
            re.search(r"(?i)\b(?:(?:loss|deficit) of|lost|nalugi(?: ng)?)\s+(?:[a-z]+\s+)?\Z", self.before)
            or re.match(r"\s*(?:loss|deficit)\b", self.after)
        )

    @property
    def allows_negative(self) -> bool:
        """Whether the words can stand for a minus sign."""
        said = f"{self.sentence} {self.header}"
        if (
            _GAIN.search(self.lead)
            and not _LOSS.search(self.lead)
            and not ways_in(f"{self.lead} {self.tail}")
        ):
            return False
        in_brackets = self.before.endswith("(") and self.after.startswith(")") and bool(self.header)
        return (
            in_brackets or bool(_LOSS.search(said)) or any(way_of(match).sign < 0 for match in ways_in(said))
        )
