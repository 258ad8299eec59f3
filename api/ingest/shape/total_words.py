"""The words that mark a row of totals. The patterns suit both Python and DuckDB."""

import re

_WORDS = (
    r"(grand |sub[- ]?|net )?totals?|sum|overall|kabuuan|kabuuang|summe|zwischensumme|gesamt\w*|insgesamt"
    r"|ergebnis|totale?s?|totaal|totalt|sous-total|suma|somme|summa|razem|celkem|toplam|jumlah"
)
_UNSPACED = "合计|总计|小计|合計|總計|小計|総計|합계|소계|총계|[Ии]того|[Вв]сего|المجموع"
_AVERAGES = r"average|avg|mean|durchschnitt|mittelwert|promedio|moyenne"

TOTAL = rf"\b({_WORDS})\b|{_UNSPACED}"
SUMMARY = rf"{TOTAL}|^({_AVERAGES}|all)\b"


def is_total_label(text: str) -> bool:
    return bool(re.search(TOTAL, text, re.IGNORECASE))


def is_average_label(text: str) -> bool:
    return bool(re.match(rf"({_AVERAGES})\b", text, re.IGNORECASE))
