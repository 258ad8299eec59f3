"""What Tanong says itself about instructions and saved questions, and what it tells the model of them."""

import json
import re
from collections.abc import Sequence

from ..projects.records import SavedQuestion
from ..sql.result import FILES, Result
from ..sql.types import is_numeric
from ..text.formatting import escape, figure, label, shorten, to_number
from ..workspace import Workspace

_REMEMBER = re.compile(
    r"""(?:please,?\s+)?remember\s*[:：]
    | (?:paki-?)?tandaan(?:\s+(?:mo|niyo|ninyo))?(?:\s+po)?\s*[:：]
    | (?P<that>(?:please,?\s+)?remember\s+that | (?:paki-?)?tandaan(?:\s+(?:mo|niyo|ninyo))?(?:\s+po)?\s+na
      | tandaan\s+mong)\b[,:]?""",
    re.IGNORECASE | re.VERBOSE,
)
_ASK_THE_MODEL = re.compile(r"(?:ask the|itanong sa) model\s*:\s*(?=\S)", re.IGNORECASE)
_EXAMPLE_CHARS = 2000
_FIGURES = 4

REMEMBERED = {
    "en": {
        "project": "I will remember that in every conversation of this project: {}",
        "conversation": "I will remember that in this conversation: {}",
    },
    "tl": {
        "project": "Tatandaan ko ito sa bawat usapan ng proyektong ito: {}",
        "conversation": "Tatandaan ko ito sa usapang ito: {}",
    },
}
KEPT = {"en": "Kept as an instruction.", "tl": "Itinabi bilang tagubilin."}
NOT_APPLIED = {
    "en": "*Your instructions were not applied, as only the model reads them.*",
    "tl": "*Hindi nailapat ang iyong mga tagubilin, dahil ang model lang ang nagbabasa ng mga ito.*",
}
NOT_APPLIED_TO_SAVED = {
    "en": "*Your instructions were not applied to it: its SQL runs as it was saved.*",
    "tl": "*Hindi nailapat dito ang iyong mga tagubilin: tumatakbo ang SQL ayon sa pagkaka-save nito.*",
}
FROM_SAVED = {
    "en": "Answered from your saved question, on today's data, with no model call.",
    "tl": "Sinagot mula sa iyong naka-save na tanong, sa kasalukuyang datos, nang walang model.",
}
FROM_TYPED_SQL = {
    "en": "Your SQL ran as you typed it, with no model.",
    "tl": "Tumakbo ang iyong SQL ayon sa pagkaka-type mo, nang walang model.",
}
READ_OWN = {
    "en": "*This conversation's own data changes {}, so the project's board and report can differ.*",
    "tl": "*Binabago ng sariling datos ng usapang ito ang {}, kaya maaaring iba ang nasa board at report ng proyekto.*",
}
OR_ASK_THE_MODEL = {
    "en": "This is a saved question. For a new answer, put “Ask the model:” before it.",
    "tl": "Naka-save ang tanong na ito. Para sa bagong sagot, unahan ito ng “Itanong sa model:”.",
}
SAVED_FAILED = {
    "en": "Your saved question no longer runs. {}",
    "tl": "Hindi na tumatakbo ang iyong naka-save na tanong. {}",
}
_ROWS = {
    "en": {
        "none": "No rows match.",
        "one": "There is one row.",
        "all": "There are {:,} rows.",
        "cut": "There are more than {:,} rows.",
    },
    "tl": {
        "none": "Walang tumutugmang hilera.",
        "one": "May isang hilera.",
        "all": "May {:,} na hilera.",
        "cut": "May higit sa {:,} na hilera.",
    },
}


def to_remember(message: str) -> str | None:
    """The instruction that a message gives, if it gives one. "Remember that chart?" only asks."""
    if not (opening := _REMEMBER.match(message)) or (opening["that"] and message.endswith("?")):
        return None
    return message[opening.end() :]


def for_the_model(message: str) -> str | None:
    """The question that follows "Ask the model:", if the message starts so."""
    return message[opening.end() :] if (opening := _ASK_THE_MODEL.match(message)) else None


def result_sentence(result: Result, language: str) -> str:
    """A few figures are said, and anything larger is left to its table."""
    count, said = len(result.rows), _ROWS[language]
    if count == 1 and not result.truncated and len(result.columns) <= _FIGURES:
        return "; ".join(
            f"{escape(column.name, 80)}: **{_cell(cell, column.type)}**"
            for column, cell in zip(result.columns, result.rows[0], strict=True)
        )
    return said[
        "none" if not count else "one" if count == 1 else "cut" if result.truncated else "all"
    ].format(count)


def own_tables_read(result: Result, workspace: Workspace) -> str:
    """The names of the result's tables whose rows depend on the conversation's own files."""
    read = result.tables_read or () if result.source == FILES else ()
    changed = [
        name
        for name in read
        if any(workspace.dataset.owns(file.key) for file in workspace.files_behind(name))
    ]
    return escape(", ".join(changed), 200)


def _cell(cell: object, kind: str) -> str:
    number = to_number(cell) if is_numeric(kind) else None
    if number is None or (number == int(number) and 1000 <= number < 10_000):  # it may be a year
        return escape(label(cell), 200)
    return figure(number)


def examples_text(questions: Sequence[SavedQuestion]) -> str:
    """For the model. SQL that is too long is left out, since a part of it would mislead."""
    examples = [
        json.dumps(
            {"question": shorten(one.question, 200), "source": one.source, "sql": one.sql}, ensure_ascii=False
        )
        for one in questions
        if len(one.sql) <= _EXAMPLE_CHARS
    ]
    heading = "The user saved these similar questions with SQL that they trust. Follow it where it fits:"
    return "\n".join([heading, *examples]) if examples else ""
