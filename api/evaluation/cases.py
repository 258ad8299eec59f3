"""The YAML file of cases."""

from pathlib import Path
from typing import Annotated, Literal, Self

import yaml
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from ..errors import BadFile, reason_of
from ..owners import digest
from ..sources.databases.url import looks_like_url

SAMPLE_CASES = Path(__file__).with_name("sample-cases.yaml")
_OneOrMore = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
_Input = Annotated[Path | str, AfterValidator(lambda one: one if looks_like_url(str(one)) else Path(one))]
"""A file, or as text a database's URL."""


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class Step(_Strict):
    ask: str = Field(min_length=1)
    sql: Annotated[list[str], _OneOrMore] = []
    """Any one of these gives the right rows."""
    source: str | None = Field(None, exclude_if=lambda source: source is None)
    """Where they run."""
    ordered: bool = False
    more_rows: bool = False
    """The right rows may be followed by others, as when the whole ranking answers "which is first?"."""
    clarification: Literal[True] | Annotated[list[str], _OneOrMore] | None = None
    """The names that a "which one?" must offer."""
    refusal: bool = False

    @model_validator(mode="after")
    def _one_expectation(self) -> Self:
        if sum(map(bool, (self.sql, self.clarification, self.refusal))) != 1:
            raise ValueError("a turn needs exactly one of sql, clarification and refusal")
        return self


class Case(_Strict):
    name: str
    files: Annotated[list[_Input], _OneOrMore] = []
    tags: list[str] = []
    turns: list[Step] = Field(min_length=1)

    @property
    def fingerprint(self) -> str:
        """A resumed run keeps a score only while the case is unchanged."""
        return digest(
            self.model_dump_json(exclude={"files", "tags"}) + repr([Path(file).name for file in self.files])
        )


class _CaseFile(_Strict):
    files: Annotated[list[_Input], _OneOrMore] = []
    cases: list[Case] = Field(min_length=1)


def load_cases(path: Path) -> list[Case]:
    """Each case comes with its files' full paths. They are written relative to the YAML file."""
    try:
        content = yaml.safe_load(path.read_bytes())
        parsed = _CaseFile.model_validate({"cases": content} if isinstance(content, list) else content)
    except OSError as error:
        raise BadFile(f"{path.name} cannot be opened: {reason_of(error)}.") from None
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        raise BadFile(
            f"{path.name} is not valid YAML{f', at line {mark.line + 1}' if mark else ''}."
        ) from None
    except ValidationError as error:
        problem = error.errors()[0]
        where = (
            " > ".join(str(key + 1 if isinstance(key, int) else key) for key in problem["loc"]) or "the top"
        )
        reason = problem["msg"].removeprefix("Value error, ").lower()
        raise BadFile(f"{path.name} is wrong at {where}: {reason}.") from None
    names = [case.name for case in parsed.cases]
    for case in parsed.cases:
        if names.count(case.name) > 1:
            raise BadFile(f"{path.name} has two cases named {case.name}.")
        case.files = [
            one if isinstance(one, str) else (path.parent / one).resolve()
            for one in case.files or parsed.files
        ]
        if not case.files:
            raise BadFile(f"The case {case.name} has no files.")
    return parsed.cases
