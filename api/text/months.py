"""The names of the months."""

import unicodedata

# In lower case and without accents: English, Filipino, then Spanish, German, French, Portuguese, Italian and Dutch.
_NAMES = (
    "january enero januar janner janvier janeiro gennaio januari",
    "february pebrero febrero februar fevrier fevereiro febbraio februari",
    "march marso marzo marz mrz mars marco maart mrt",
    "april abril avril aprile",
    "may mayo mai maio maggio mei",
    "june hunyo junio juni juin junho giugno",
    "july hulyo julio juli juillet julho luglio",
    "august agosto aout augustus",
    "september setyembre septiembre septembre setembro settembre",
    "october oktubre octubre oktober octobre outubro ottobre",
    "november nobyembre noviembre novembre novembro",
    "december disyembre diciembre dezember decembre dezembro dicembre",
)
ENGLISH_MONTHS = tuple(names.split()[0] for names in _NAMES)
MONTH_NUMBERS = {
    name: number for number, names in enumerate(_NAMES, 1) for name in (*names.split()[:2], names[:3])
} | {"sept": 9}
"""How a question or an answer names a month: in English, abbreviated or in full, or in Filipino."""


def _plain(word: str) -> str:
    return unicodedata.normalize("NFKD", word.lower()).encode("ascii", "ignore").decode()


def full_month_number(word: str) -> int | None:
    """The month of this name, in any of the languages."""
    plain = _plain(word)
    return next((number for number, names in enumerate(_NAMES, 1) if plain in names.split()), None)


def month_number(word: str) -> int | None:
    """The month that a cell names in any of the languages, in full or by its first three letters or more."""
    word = _plain(word)
    months = [number for number, names in enumerate(_NAMES, 1) if f" {word}" in f" {names}"]
    return months[0] if len(months) == 1 and len(word) >= 3 else None
