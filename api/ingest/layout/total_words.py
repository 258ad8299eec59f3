"""The words that mark a row of totals. The patterns suit both Python and DuckDB."""

import re
from collections.abc import Sequence

_WORDS = (
    r"(grand |sub[- ]?|net )?totals?|sum|overall|kabuuan|kabuuang|summe|zwischensumme|gesamt\w*|insgesamt"
    r"|ergebnis|totale?s?|totaal|totalt|sous-total|suma|somme|summa|razem|celkem|toplam|jumlah"
)
_UNSPACED = "合计|总计|小计|合計|總計|小計|総計|합계|소계|총계|[Ии]того|[Вв]сего|المجموع"
_AVERAGES = r"average|avg|mean|durchschnitt|mittelwert|promedio|moyenne"

TOTAL = rf"\b({_WORDS})\b|{_UNSPACED}"
SUMMARY = rf"{TOTAL}|^({_AVERAGES}|all)\b"
BREAKDOWN = (
    r"^\W*(of which|o/w|thereof|davon|darunter|waarvan|di cui|de los cuales)\b|^(dont ?:|其中|うち[ :：])"
)


def is_total_label(text: str) -> bool:
    return bool(re.search(TOTAL, text, re.IGNORECASE))


def is_bare_total(text: str) -> bool:
    """Whether the text is nothing but a word for a total, unlike `Total Gas Station`."""
    return bool(re.fullmatch(rf"\W*({_WORDS}|{_UNSPACED})( general| amount| due)?\W*", text, re.IGNORECASE))


def is_bare_summary(text: str) -> bool:
    """Whether the text is nothing but a word such as `Total` or `Average`."""
    return is_bare_total(text) or bool(re.fullmatch(rf"\W*({_AVERAGES}|all)\W*", text, re.IGNORECASE))


def is_statistic(text: str) -> bool:
    words = rf"{_AVERAGES}|median|min(imum)?|max(imum)?|count|st\.? ?dev|std|sd"
    return bool(re.fullmatch(rf"({words})\W*", text, re.IGNORECASE))


def is_breakdown_label(text: str) -> bool:
    return bool(re.search(BREAKDOWN, text, re.IGNORECASE))


def label_among(texts: Sequence[str]) -> tuple[str, bool]:
    """A row's label, and whether it names a total. A remark further along the row does not count."""
    for text in texts:
        if is_bare_total(text):
            return text, True
    for text in texts:
        if is_breakdown_label(text):
            return text, False
    label = next((text for text in texts if not text[0].isdigit()), next(iter(texts), ""))
    # A pivot table repeats the outer label beside an inner subtotal: North, Bolts Total.
    inner = any(text.endswith((" Total", " Subtotal")) for text in texts)
    return label, inner or bool(re.search(SUMMARY, label, re.IGNORECASE))


def is_result_label(text: str) -> bool:
    """Whether it names a derived line of a financial statement, such as net income."""
    return bool(
        re.match(r"(net|gross|operating) |(profit|loss|surplus|deficit|ebit(da)?)\b", text, re.IGNORECASE)
    )


def is_balance_label(text: str) -> bool:
    words = r"(opening|closing|beginning|ending|previous) balance|(balance )?((brought|carried) forward|[bc]/[fd])"
    return bool(re.fullmatch(rf"({words})\W*", text, re.IGNORECASE))


def is_average_label(text: str) -> bool:
    return bool(re.match(rf"({_AVERAGES})\b", text, re.IGNORECASE))
