"""Our own replies, as Markdown that also reads well as plain text."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..search.matches import Match
from ..search.rows import Trait
from ..sql.result import FILES
from ..text.formatting import escape
from .detector import Unclear
from .language import Language

_SHOWN_CHARS = 120
_SHOWN_PLACES = 3


@dataclass(frozen=True)
class Wording:
    several: str
    several_close: str
    place: str
    repeated: str
    mostly: str
    sometimes: str
    more: str
    which: str
    out_of_range: str
    shared: str
    twins: str
    unclear: str
    close: str
    spellings: str
    first_rows: str
    none: str
    no_data: str
    gone: str
    cancelled: str
    row: str
    rows: str
    last_of_list: str
    at_least: str
    unsearched: str
    readings: str
    one_reading: str
    unplaced: str
    more_readings: str
    confirm: str


ENGLISH = Wording(
    several="I found {count} matches for “{term}”:",
    several_close="Nothing matches “{term}” exactly. I found {count} close matches:",
    place="{rows} as {column} in {table}",
    repeated="A name is listed once for each place where it appears.",
    mostly="mostly {value}",
    sometimes="{value}, among others",
    more="And {more} more. Add a word to narrow the search.",
    which="Which one do you mean? Reply with its number or its name.",
    out_of_range="The list goes from 1 to {count}.",
    shared="That could be {numbers}.",
    twins="{name} is in more than one place, so that could be {numbers}.",
    unclear="I could not tell which one you mean.",
    close="Nothing matches “{term}” exactly. This is the closest match.",
    spellings="That covers {count} spellings: {spellings}.",
    first_rows="Here are the first {count}.",
    none="I found no match for “{term}” in your data. If that was a question, ask it in a full sentence.",
    no_data="I found no match for “{term}”, as there is no data here yet. Add a file first.",
    gone="{name} is no longer in your data, as its file has changed. Please search again.",
    cancelled="Okay, never mind. What would you like to know?",
    row="1 row",
    rows="{count} rows",
    last_of_list=" or ",
    at_least="at least {rows}",
    unsearched="I did not look everywhere in {databases}, so there may be more. "
    "Ask in a full sentence, and name the table, to search all of it.",
    readings="That could mean:",
    one_reading="This is the nearest that I can answer:",
    unplaced="I could not place “{term}”.",
    more_readings="And {more} more. If yours is not here, ask again in more words.",
    confirm="Reply with 1 if that is what you mean, or ask something else.",
)

TAGALOG = Wording(
    several="May nakita akong {count} tugma para sa “{term}”:",
    several_close="Walang eksaktong tugma sa “{term}”. May {count} malapit na tugma:",
    place="{rows} bilang {column} sa {table}",
    repeated="Nakalista ang isang pangalan sa bawat lugar kung saan ito lumalabas.",
    mostly="kadalasan {value}",
    sometimes="{value} at iba pa",
    more="May {more} pang iba. Magdagdag ng salita para paliitin ang listahan.",
    which="Alin? Isagot ang numero o ang pangalan.",
    out_of_range="Mula 1 hanggang {count} lang ang nasa listahan.",
    shared="Puwedeng {numbers} iyon.",
    twins="Higit sa isang lugar ang may {name}, kaya puwedeng {numbers} iyon.",
    unclear="Hindi ko matukoy kung alin ang ibig mong sabihin.",
    close="Walang eksaktong tugma sa “{term}”. Ito ang pinakamalapit.",
    spellings="Kasama rito ang {count} baybay: {spellings}.",
    first_rows="Narito ang unang {count}.",
    none="Wala akong nakitang tugma para sa “{term}” sa data mo. Kung tanong iyon, isulat ito nang buo.",
    no_data="Wala akong nakitang tugma para sa “{term}” dahil wala pang data rito. Magdagdag muna ng file.",
    gone="Wala na ang {name} sa data mo dahil nagbago ang file nito. Pakihanap ulit.",
    cancelled="Sige, huwag na. Ano ang gusto mong malaman?",
    row="1 row",
    rows="{count} row",
    last_of_list=" o ",
    at_least="hindi bababa sa {rows}",
    unsearched="Hindi ko natingnan ang lahat sa {databases}, kaya baka may iba pa. "
    "Itanong ito nang buo, kasama ang table, para mahanap sa kabuuan nito.",
    readings="Puwedeng ito ang ibig sabihin niyan:",
    one_reading="Ito ang pinakamalapit na kaya kong sagutin:",
    unplaced="Hindi ko matukoy ang “{term}”.",
    more_readings="May {more} pang iba. Kung wala rito ang sa iyo, magtanong ulit nang mas detalyado.",
    confirm="Isagot ang 1 kung iyan ang ibig mong sabihin, o magtanong ng iba.",
)


def wording(language: Language) -> Wording:
    return TAGALOG if language == "tl" else ENGLISH


def shown(value: str) -> str:
    return escape(value, _SHOWN_CHARS)


def heading(say: Wording, term: str, count: int, fuzzy: bool) -> str:
    return (say.several_close if fuzzy else say.several).format(count=f"{count:,}", term=shown(term))


def objection(say: Wording, reading: Unclear, matches: Sequence[Match], count: int) -> str:
    """A list of readings has no `matches`."""
    if reading.out_of_range:
        return say.out_of_range.format(count=count)
    if len(reading.candidates) < 2:
        return say.unclear
    *others, last = (str(index + 1) for index in reading.candidates)
    if not matches:
        return say.shared.format(numbers=", ".join(others) + say.last_of_list + last)
    template = say.twins if len({matches[index].key for index in reading.candidates}) == 1 else say.shared
    name = shown(matches[reading.candidates[0]].name)
    return template.format(name=name, numbers=", ".join(others) + say.last_of_list + last)


def readings_text(say: Wording, readings: Sequence[str], unplaced: str, more: int, objection: str) -> str:
    opening = [say.unplaced.format(term=shown(unplaced))] if unplaced else []
    opening.append(say.readings if readings[1:] else say.one_reading)
    lines = (f"{number}. {escape(reading)}" for number, reading in enumerate(readings, 1))
    ending = [say.more_readings.format(more=more)] if more else []
    ending.append(say.which if readings[1:] else say.confirm)
    return "\n\n".join([objection or " ".join(opening), "\n".join(lines), " ".join(ending)])


def option_line(say: Wording, places: Sequence[Match], traits: Sequence[Trait]) -> str:
    """`traits` are those of the first place."""
    told = "; ".join(_trait(say, trait) for trait in traits)
    first = f"{shown(places[0].name)}: {_places(say, places[:1])}" + (f" ({told})" if told else "")
    return f"{first}, {_places(say, places[1:])}" if places[1:] else first


def _trait(say: Wording, trait: Trait) -> str:
    template = "{value}" if trait.share == 1 else say.mostly if trait.share > 0.5 else say.sometimes
    return f"{shown(trait.column)}: {template.format(value=shown(trait.value))}"


def closing(say: Wording, matches: Sequence[Match], more: int) -> str:
    sentences = [say.more.format(more=f"{more:,}")] if more else []
    if len({match.key for match in matches}) < len(matches):
        sentences.append(say.repeated)
    return " ".join([*sentences, say.which])


def rows_found(say: Wording, match: Match, listed: int) -> str:
    sentences = [f"{shown(match.name)}: {_places(say, [match])}."]
    if len(match.spellings) > 1:
        spelt = ", ".join(dict.fromkeys(f"“{shown(spelling)}”" for spelling in match.spellings[:5]))
        sentences.append(say.spellings.format(count=len(match.spellings), spellings=spelt))
    if listed < match.count:
        sentences.append(say.first_rows.format(count=f"{listed:,}"))
    return " ".join(sentences)


def with_limits(say: Wording, text: str, unsearched: Sequence[str]) -> str:
    """The text, and then the databases in which a search did not look everywhere."""
    names = ", ".join(map(shown, unsearched))
    return f"{text}\n\n{say.unsearched.format(databases=names)}" if names else text


def _counted(say: Wording, match: Match) -> str:
    rows = say.row if match.count == 1 else say.rows.format(count=f"{match.count:,}")
    return say.at_least.format(rows=rows) if match.at_least else rows


def _places(say: Wording, matches: Sequence[Match]) -> str:
    places = [
        say.place.format(
            rows=_counted(say, match),
            column=shown(match.column),
            table=shown(match.table) + ("" if match.source == FILES else f" ({shown(match.source)})"),
        )
        for match in matches[:_SHOWN_PLACES]
    ]
    return ", ".join(places + ["…"] * (len(matches) > _SHOWN_PLACES))
