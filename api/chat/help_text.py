"""What `help` says."""

from collections.abc import Sequence

from ..sql.quoting import name_sql
from ..text.formatting import escape
from ..workspace import Workspace

_WORDING = {
    "en": {
        "keyed": "Ask about your data in your own words, and follow up as you would with a person. For example:",
        "keyless": "There is no language model here, so I answer plain questions and never guess. For example:",
        "empty": "Add a file, such as a CSV or an Excel workbook, and then ask about it.",
        "overview": "**The data:** “summarize this data”, “what columns are there”, “any missing values?”",
        "figures": "**Totals, counts and rankings:** {}",
        "find": "**A name or a word:** “find”, and then the word",
        "sql": "**SQL:** {}",
    },
    "tl": {
        "keyed": "Magtanong tungkol sa datos mo sa sarili mong salita, at sundan ito ng iba pa. Halimbawa:",
        "keyless": "Walang language model dito, kaya mga simpleng tanong lang ang sinasagot ko. Halimbawa:",
        "empty": "Magdagdag ng file, gaya ng CSV o Excel workbook, at saka magtanong tungkol dito.",
        "overview": "**Ang datos:** “buod ng data”, “ano ang mga column”, “may kulang ba?”",
        "figures": "**Mga kabuuan, bilang at ranggo:** {}",
        "find": "**Pangalan o salita:** “hanapin ang”, at saka ang salita",
        "sql": "**SQL:** {}",
    },
}


def help_text(workspace: Workspace, examples: Sequence[str], has_model: bool, language: str) -> str:
    say = _WORDING[language]
    if not (tables := [*workspace.tables, *workspace.live_tables]):
        return say["empty"]
    quoted = ", ".join(f"“{escape(example)}”" for example in examples)
    table = name_sql(tables[0].name) if workspace.tables else tables[0].sql
    sql = f"SELECT * FROM {table} LIMIT 10"
    lines = [
        say["overview"],
        *([say["figures"].format(quoted)] if examples else []),
        say["find"],
        say["sql"].format(f"`{sql}`" if sql.isprintable() and "`" not in sql else escape(sql)),
    ]
    return "\n".join([say["keyed" if has_model else "keyless"], "", *(f"- {line}" for line in lines)])
