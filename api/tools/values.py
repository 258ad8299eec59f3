"""The model's tools for finding a stored value, and for asking the user which one they mean."""

from pydantic import BaseModel, Field

from ..clarify.language import language_of
from ..clarify.pending_choice import ask
from ..conversations.context import ToolContext
from ..errors import InvalidRequest
from ..events import Data, JsonObject, TextDelta
from ..search.everywhere import all_text_columns, search_everywhere
from ..search.matches import Found, describe, storable
from ..sql.result import json_size
from ..utils.tools import Tool, ToolOutput

_VALUES_FOUND = 20


class Term(BaseModel):
    term: str = Field(
        min_length=1, max_length=200, description="A name or other words, as the user wrote them."
    )
    table: str | None = Field(None, description="Search only this table.")
    column: str | None = Field(None, description="Search only columns of this name.")


async def _search(context: ToolContext, arguments: Term, limit: int, *, by_value: bool = False) -> Found:
    workspace, places = context.workspace, None
    await workspace.wait_for_catalogs(needed=True)
    if arguments.table or arguments.column:
        places = all_text_columns(workspace, arguments.table or None, arguments.column or None)
        if not places:
            known = ", ".join(f"{p.table.name}.{p.column.name}" for p in all_text_columns(workspace)[:40])
            raise InvalidRequest(
                f"This searches only text, and no text column fits that table and column. Some are {known}. "
                "For numbers, dates and blanks, run a query."
            )
    return await search_everywhere(workspace, arguments.term, limit=limit, within=places, by_value=by_value)


def _response(context: ToolContext, found: Found, note: str = "") -> JsonObject:
    matches = [describe(match) for match in found.matches]
    while len(matches) > 1 and json_size(matches) > context.workspace.settings.model_kb * 1000:
        matches.pop()
    if not matches and found.unsearched:
        note = "Nothing like that was found."
    elif not matches:
        note = "No stored text is like that. Say so, and do not filter on it."
    elif found.fuzzy:
        note = f"Nothing matches exactly, so say which close value you use. {note}".strip()
    if found.unsearched:
        note += (
            f" The search did not look everywhere in {', '.join(found.unsearched)}: it reads the first rows of "
            "some tables, and no view. Other values may exist, so say that, or look with a query of your own."
        )
    more = found.more + len(found.matches) - len(matches)
    return {"matches": matches, "more": more} | ({"note": note.strip()} if note else {})


async def _find_values(context: ToolContext, arguments: Term) -> ToolOutput:
    return ToolOutput(_response(context, await _search(context, arguments, _VALUES_FOUND)))


async def _ask_which(context: ToolContext, arguments: Term) -> ToolOutput:
    found = await _search(context, arguments, 10, by_value=True)
    if len({match.key for match in found.matches}) < 2:
        return ToolOutput(
            _response(context, found, "Only one value fits, so the user was not asked. Use it.")
        )
    query = storable(context.question)
    language = language_of(query, context.workspace.settings.language)
    pending = await ask(context, query, storable(arguments.term), found, language, for_model=True)
    return ToolOutput(
        _response(context, found, "The user was shown these as a numbered list, and will choose next."),
        events=(TextDelta(pending.text()), Data("clarification", pending.clarification)),
        facts={"offered": pending.to_json()},
        ends_turn=True,
    )


FIND_VALUES: Tool[ToolContext] = Tool(
    "find_values",
    "Find how a name or other text is stored, despite case, accents, word order and typos. Gives the exact "
    "values with their table, column and number of rows. Use it before you filter on text "
    "whose spelling you have not been given.",
    Term,
    _find_values,
)

ASK_WHICH: Tool[ToolContext] = Tool(
    "ask_which",
    "Ask the user which stored value they mean, when a name in the question fits several and they want just "
    "one. This shows a numbered list and ends your turn, so call it alone. You then get the question again "
    "with their choice. Name the table or column if the question makes it plain.",
    Term,
    _ask_which,
    when_turn_is_over={"status": "Not asked: the user is choosing another name first. Ask again then."},
)
