"""The first step of every turn: settle a pending "which one?", answer a look-up, or go on to the model."""

import json
import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ..conversations.context import ToolContext
from ..conversations.exchange import Exchange
from ..errors import error_location
from ..events import JsonObject
from ..ingest.word_index import words_of
from ..keyless.interpret import read
from ..keyless.rows import Rows
from ..search.everywhere import is_present, search_everywhere
from ..search.matches import Found, Match, search, storable
from ..search.mentions import mentions
from ..search.rows import condition_in, rows_of
from ..sql.result import FILES, Result
from .detector import ASSENT, Cancelled, Reading, SelectionDetector, Unclear, read_reply
from .language import Language, language_of
from .lookup import is_request, look_up, schema_words
from .pending_choice import PendingChoice, ask, forget, from_stored, offered_by, remember
from .vocabulary import ASKING, COMMON, GRAMMAR, both
from .wording import objection, rows_found, shown, with_limits, wording

logger = logging.getLogger("tanong")
_MATCHES = (
    "Stored values that share words with the question, as they are spelt. Some may be beside the point."
)
_WORDS_IN_A_VALUE = 4
_VALUES_IN_PROMPT = 20
_PLACES_IN_NOTE = 10
_CHARS_IN_PROMPT = 120
_SPELLINGS_IN_PROMPT = 8


@dataclass(frozen=True)
class Reply:
    """Our own whole answer, in Markdown."""

    text: str
    result: Result | None = None
    offered: PendingChoice | None = None
    picked: str | None = None
    """The name of the option that the message picked."""

    @property
    def clarification(self) -> JsonObject | None:
        return self.offered.clarification if self.offered else None


@dataclass(frozen=True)
class Proceed:
    """`question` goes to the model, and `note` into its prompt."""

    question: str
    note: str = ""
    picked: str | None = None
    reading_in: Language | None = None
    """Set if `picked` is a reading of the question, which then needs no model: the language that it is in."""


async def resolve_or_look_up(context: ToolContext, stored: JsonObject | None) -> Reply | Proceed:
    """`stored` is the "which one?" that is open, if one is."""
    message = storable(context.question)
    try:
        pending = from_stored(stored) if stored else None
        choice = _choice(pending, message) if pending else None
    except Exception as error:
        logger.error("reading a pending clarification failed with %s", error_location(error))
        await forget(context)
        pending = choice = None
    setting = context.workspace.settings.language
    if pending and pending.readings:
        if settled := await _settle_reading(context, pending, choice, message):
            return settled
    elif pending:
        pending = replace(pending, language=language_of(message, setting, pending.language))
        if settled := await _settle(context, pending, choice, message):
            return settled
    if lookup := await look_up(context.workspace, message):
        return await _answer(context, message, *lookup, language_of(message, setting))
    return Proceed(context.question)


async def look_up_bare(context: ToolContext, language: Language) -> Reply | None:
    """For a message that is a whole stored value and nothing else, such as an id."""
    term = storable(context.question).strip(" ?")
    if not 0 < len(term.split()) <= _WORDS_IN_A_VALUE:
        return None
    found = await search(context.workspace, term, fuzzy=False)
    is_value = any(match.exact for match in found.matches)
    return await _answer(context, term, term, found, language) if is_value else None


async def pick(context: ToolContext, exchange: Exchange, index: int) -> Reply | Proceed:
    """Carry on from an option of the list that `exchange` showed, however long ago. Any open list is closed."""
    offered = await offered_by(context.workspace, exchange)
    await forget(context)
    if offered.readings:
        return _with_reading(offered, index)
    return await _carry_on(context, offered, offered.places(index))


def _with_reading(pending: PendingChoice, index: int) -> Proceed:
    return Proceed(pending.original_query, picked=pending.readings[index][0], reading_in=pending.language)


async def _settle_reading(
    context: ToolContext, pending: PendingChoice, choice: int | Reading, message: str
) -> Reply | Proceed | None:
    """A reading has the words of a question, so a new question can look like a reply that picks it."""
    said, names = words_of(message), [words_of(name) for name, _ in pending.readings]
    if len(names) == 1 and ASSENT.intersection(said) and ASSENT.union(("po", "please")).issuperset(said):
        choice = 0
    elif choice is not None and said not in names and len(said) > 1 and message != pending.original_query:
        meaning = await read(context.workspace, message)
        is_placed = bool(meaning.queries) and not meaning.unplaced and isinstance(choice, Unclear)
        if is_placed or (meaning.is_sure and not isinstance(meaning.query, Rows)):
            choice = None
    if isinstance(choice, int):
        await forget(context)
        return _with_reading(pending, choice)
    if isinstance(choice, Unclear) and not choice.by_name:
        return await _settle(context, pending, choice, message)
    await forget(context)
    return Reply(wording(pending.language).cancelled) if isinstance(choice, Cancelled) else None


def _choice(pending: PendingChoice, message: str) -> int | Reading:
    index = SelectionDetector.detect(message, pending.options)
    if index is not None:
        return index
    reading = read_reply(message, pending.options)
    if is_request(message):
        return None
    if isinstance(reading, Unclear) and reading.by_name:
        # Two replies combine: a surname and then a table's name may leave one option.
        in_both = tuple(index for index in reading.candidates if index in pending.shortlist)
        return in_both[0] if len(in_both) == 1 else replace(reading, candidates=in_both or reading.candidates)
    return reading


async def _settle(
    context: ToolContext, pending: PendingChoice, choice: int | Reading, message: str
) -> Reply | Proceed | None:
    """None if the message turns out to be a new query."""
    say = wording(pending.language)
    if isinstance(choice, Unclear):
        shortlist = choice.candidates if choice.by_name else ()
        await remember(context, replace(pending, step=pending.step + 1, shortlist=shortlist))
        said = objection(say, choice, pending.matches, len(pending.options))
        return Reply(pending.text(said), None, pending)
    await forget(context)
    if isinstance(choice, int):
        return await _carry_on(context, pending, pending.places(choice))
    if isinstance(choice, Cancelled):
        return Reply(say.cancelled)
    return await _narrow(context, pending, message)


async def _answer(context: ToolContext, query: str, term: str, found: Found, language: Language) -> Reply:
    say = wording(language)
    if not found.matches:
        none = say.none if context.workspace.tables or context.workspace.databases else say.no_data
        return Reply(with_limits(say, none.format(term=shown(term)), found.unsearched))
    if len(found.matches) > 1:
        pending = await ask(context, query, term, found, language, for_model=False)
        return Reply(pending.text(), offered=pending)
    reply = await _rows(context, found.matches[0], language)
    reply = replace(reply, text=with_limits(say, reply.text, found.unsearched))
    if found.fuzzy:
        return replace(reply, text=f"{say.close.format(term=shown(term))}\n\n{reply.text}")
    return reply


async def _rows(context: ToolContext, match: Match, language: Language) -> Reply:
    say = wording(language)
    if is_present(context.workspace, match):
        result, count = await rows_of(context.workspace, match)
        if count and not result.rows:  # a database need not give the same first rows twice
            return Reply(rows_found(say, match, match.count))
        if count:
            return Reply(rows_found(say, replace(match, count=count), len(result.rows)), result)
    return Reply(say.gone.format(name=shown(match.name)))


async def _carry_on(context: ToolContext, pending: PendingChoice, places: Sequence[Match]) -> Reply | Proceed:
    if any(match.source != FILES for match in places):
        await context.workspace.wait_for_catalogs(needed=True)
    present = [match for match in places if is_present(context.workspace, match)]
    if not pending.for_model or not present:
        return replace(await _rows(context, places[0], pending.language), picked=places[0].name)
    note = [
        f"You asked which {_quoted(pending.term)} the user means. Answer their question for their choice "
        "alone, and do not ask about it again. It is stored as:",
        *(
            f"- {_described(match)}: WHERE {condition_in(context.workspace, match)}"
            for match in present[:_PLACES_IN_NOTE]
        ),
    ]
    return Proceed(pending.original_query, "\n".join(note), places[0].name)


async def _narrow(context: ToolContext, pending: PendingChoice, message: str) -> Reply | Proceed | None:
    """A reply may name one of the matches that the list had no room for."""
    words = [word for word in words_of(message) if word not in COMMON - ASKING]
    if not pending.more or not 0 < len(words) <= 4 or ASKING.intersection(words) or is_request(message):
        return None
    term = " ".join(dict.fromkeys([*words_of(pending.term), *words]))
    found = await search_everywhere(context.workspace, term, by_value=pending.for_model)
    # A typo in the first search is no reason to give up, but a fuzzy match is never taken unasked.
    if not found.matches or (found.fuzzy and not any(match.fuzzy for match in pending.matches)):
        return None
    if not found.fuzzy and len({m.key if pending.for_model else m for m in found.matches}) == 1:
        return await _carry_on(context, pending, found.matches)
    if not pending.for_model:
        return await _answer(context, pending.original_query, term, found, pending.language)
    again = await ask(context, pending.original_query, term, found, pending.language, for_model=True)
    return Reply(again.text(), offered=again)


async def matching_values(context: ToolContext, has_chosen: bool = False) -> str:
    """For the prompt: the stored values that match words of the question. The user may have chosen among them."""
    # The "site" of "each site" names a column, and is no reason to list "Site engineer".
    names = schema_words(context.workspace)
    try:
        matches = await mentions(
            context.workspace,
            context.question,
            ignore=GRAMMAR,
            weak=COMMON | names,
            as_typed=names | both("everyday") | both("cardinals") | both("ordinals"),
            limit=_VALUES_IN_PROMPT,
        )
    except Exception as error:
        logger.error("matching a question's words failed with %s", error_location(error))
        return ""
    if not matches:
        return ""
    lines = [f"- {_described(match)}" + (", fuzzy match" if match.fuzzy else "") for match in matches]
    return "\n".join([_MATCHES, *lines, *_advice_on(matches, context.question, has_chosen)])


def _advice_on(matches: Sequence[Match], question: str, has_chosen: bool) -> Iterator[str]:
    """Only what applies, as a model tends to act on all the advice that it is given."""
    if any(match.fuzzy for match in matches):
        yield "If you use a fuzzy match, tell the user so."
    if has_chosen:
        return
    asked, fitting = set(words_of(question)), defaultdict(set)
    for match in matches:
        fitting[" ".join(word for word in words_of(match.name) if word in asked)].add(match.key)
    # A capital within a sentence marks a name. Another word, such as "cement", more often means all that it fits.
    capitalised = set(words_of(" ".join(word for word in question.split()[1:] if word[0].isupper())))
    ambiguous = [term for term, keys in fitting.items() if len(keys) > 1]
    if name := next((term for term in ambiguous if capitalised.intersection(term.split())), None):
        yield f"{_quoted(name)} fits several, so call ask_which with that term, unless all of them are wanted."
    elif ambiguous:
        yield "If a name in the question fits several different values, call ask_which."


def _described(match: Match) -> str:
    """With no count of rows, which a model would take for the answer."""
    spellings = " or ".join(map(_quoted, match.spellings[:_SPELLINGS_IN_PROMPT]))
    if len(match.spellings) > _SPELLINGS_IN_PROMPT:
        spellings += " (and more that differ in case or spacing)"
    source = "" if match.source == FILES else f" (source {match.source})"
    return f"{match.table}.{_quoted(match.column)} has {spellings}{source}"


def _quoted(text: str) -> str:
    quoted = json.dumps(text[:_CHARS_IN_PROMPT], ensure_ascii=False)
    return quoted if len(text) <= _CHARS_IN_PROMPT else f"{quoted} (only its beginning)"
