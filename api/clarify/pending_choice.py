"""One "which one?": what the user is shown, and what is kept until they answer."""

import asyncio
import logging
from dataclasses import dataclass, field
from functools import partial

from pydantic import TypeAdapter

from ..conversations.context import ToolContext
from ..conversations.conversation import Conversation
from ..conversations.exchange import Exchange, new_id
from ..errors import error_location
from ..events import JsonObject
from ..keyless.answer import Doubt
from ..search.matches import Found, Match, search, text_columns
from ..search.rows import Trait, traits_of
from ..sql.result import FILES
from ..workspace import Workspace
from .language import Language, language_of
from .state import MAX_RESULTS, ClarificationState, ConversationHandler
from .wording import closing, heading, option_line, readings_text, with_limits, wording

logger = logging.getLogger("tanong")


@dataclass(frozen=True)
class PendingChoice:
    """A list of matches that the user is asked to choose from. This is stored, so a new field needs a default."""

    original_query: str
    term: str
    matches: tuple[Match, ...]
    traits: tuple[tuple[Trait, ...], ...]
    more: int
    language: Language
    for_model: bool
    """The choice goes to the model with the original query. Otherwise its rows are the answer."""
    step: int = 1
    elsewhere: tuple[Match, ...] = ()
    """The other columns that hold the listed values, when each value is listed only once."""
    shortlist: tuple[int, ...] = ()
    """The options that the last reply fitted. The next reply only has to tell those apart."""
    id: str = field(default_factory=new_id)
    """What a client's `choice` names. It stays the same when the list is shown again."""
    unsearched: tuple[str, ...] = ()
    readings: tuple[tuple[str, str], ...] = ()
    """In place of matches: what the query may mean, each with its table. `term` is any word it could not place."""

    def places(self, index: int) -> list[Match]:
        match = self.matches[index]
        return [match, *(other for other in self.elsewhere if other.key == match.key)]

    @property
    def options(self) -> list[JsonObject]:
        if self.readings:
            no_value: JsonObject = {"project": "", "column": "", "count": 0, "context": {}}
            return [{"name": name, "source": table} | no_value for name, table in self.readings]
        return [
            {
                "name": match.name,
                "project": match.file,
                "source": match.table,
                "column": match.column,
                "count": match.count,
                "context": {trait.column: trait.value for trait in traits},
            }
            | ({} if match.source == FILES else {"database": match.source, "at_least": match.at_least})
            for match, traits in zip(self.matches, self.traits, strict=True)
        ]

    def to_json(self) -> JsonObject:
        stored: JsonObject = _PENDING.dump_python(self, mode="json")
        return stored

    @property
    def clarification(self) -> JsonObject:
        shown = {"id": self.id, "term": self.term, "options": self.options, "more": self.more}
        return shown | ({"unsearched": list(self.unsearched)} if self.unsearched else {})

    def text(self, objection: str = "") -> str:
        say = wording(self.language)
        if self.readings:
            return readings_text(say, [name for name, _ in self.readings], self.term, self.more, objection)
        fuzzy = any(match.fuzzy for match in self.matches)
        opening = objection or heading(say, self.term, len(self.matches) + self.more, fuzzy)
        lines = (f"{n + 1}. {option_line(say, self.places(n), own)}" for n, own in enumerate(self.traits))
        listed = with_limits(say, "\n\n".join([opening, "\n".join(lines)]), self.unsearched)
        return f"{listed}\n\n{closing(say, self.matches, self.more)}"


_PENDING = TypeAdapter(PendingChoice)


async def ask(
    context: ToolContext, query: str, term: str, found: Found, language: Language, *, for_model: bool
) -> PendingChoice:
    """The model can query any table, so for it a value is one option, however many columns hold it."""
    first = {match.key: match for match in reversed(found.matches)}
    matches = tuple(match for match in found.matches if not for_model or match is first[match.key])
    elsewhere = tuple(match for match in found.matches if match not in matches)[:MAX_RESULTS]
    traits = tuple(await traits_of(context.workspace, matches))
    pending = PendingChoice(
        query,
        term,
        matches,
        traits,
        found.more,
        language,
        for_model,
        elsewhere=elsewhere,
        unsearched=found.unsearched,
    )
    await remember(context, pending)
    return pending


async def ask_which_reading(context: ToolContext, doubt: Doubt, language: Language) -> PendingChoice:
    pending = PendingChoice(
        context.question, doubt.unplaced, (), (), doubt.more, language, False, readings=doubt.readings
    )
    await remember(context, pending)
    return pending


async def remember(context: ToolContext, pending: PendingChoice) -> None:
    """A failure is only logged: the list is worth showing even if the reply will count as a new query."""
    details = _PENDING.dump_python(pending, exclude={"original_query", "term", "step"})
    save = partial(
        ConversationHandler(context.conversation.state).save_clarification,
        context.conversation.ref.key,
        pending.original_query,
        pending.term,
        pending.options,
        details.pop("matches"),
        step=pending.step,
        details=details,
    )
    try:
        await asyncio.to_thread(save)
    except Exception as error:
        logger.error("saving a clarification failed with %s", error_location(error))
        # An earlier list must not be what the user's "2" is read against.
        await forget(context)


def load_stored(conversation: Conversation) -> JsonObject | None:
    """The open "which one?" as it is stored. One that cannot be read counts as none. This blocks."""
    try:
        return ConversationHandler(conversation.state).get_clarification(conversation.ref.key)
    except Exception as error:
        logger.error("reading a pending clarification failed with %s", error_location(error))
        clear(conversation)
        return None


def from_stored(stored: JsonObject) -> PendingChoice:
    return _PENDING.validate_python(
        stored | stored["details"] | {"term": stored["search_term"], "matches": stored["last_results"]}
    )


async def offered_by(workspace: Workspace, exchange: Exchange) -> PendingChoice:
    """The list that an exchange showed. An exchange without `offered` has its options searched for again."""
    if exchange.offered:
        return _PENDING.validate_python(exchange.offered)
    shown, matches = exchange.data("clarification")[0], []
    for option in shown["options"]:
        name, table, column = option["name"], option["source"], option["column"]
        found = await search(workspace, name, within=text_columns(workspace, table, column), fuzzy=False)
        as_shown = Match(option["project"], table, column, (name,), option["count"], key=name)
        matches.append(next((match for match in found.matches if match.name == name), as_shown))
    earlier = from_stored(exchange.pending) if exchange.pending else None
    if not (earlier and shown["term"].startswith(earlier.term)):
        earlier = None
    for_model = earlier.for_model if earlier else exchange.rounds > 0
    query = earlier.original_query if earlier else exchange.question
    return PendingChoice(query, shown["term"], tuple(matches), (), 0, language_of(query), for_model)


def restore(conversation: Conversation, stored: JsonObject | None) -> None:
    """Make the open "which one?" what `load_stored` gave earlier, with its own time. This blocks."""
    handler = ConversationHandler(conversation.state)
    if stored:
        handler.restore(ClarificationState.from_dict(stored))
    else:
        handler.clear_clarification(conversation.ref.key)


def clear(conversation: Conversation) -> None:
    """This blocks."""
    try:
        ConversationHandler(conversation.state).clear_clarification(conversation.ref.key)
    except Exception as error:
        logger.error("clearing a clarification failed with %s", error_location(error))


async def forget(context: ToolContext) -> None:
    await asyncio.to_thread(clear, context.conversation)
