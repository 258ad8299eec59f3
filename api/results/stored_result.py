"""A result as its dataset keeps it."""

import re
from dataclasses import dataclass, replace

from ..datasets.dataset import Dataset
from ..sources.base import PinnedFile
from ..sql.result import Result
from ..stores.versioned import VersionedJson
from .live_rows import KeptRows

# The types whose values `snapshot_job` can always read back from a result's rows.
_PLAIN_TYPE = re.compile(
    r"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|DECIMAL\([\d, ]+\)|DOUBLE|FLOAT|BOOLEAN|VARCHAR|BLOB|UUID|DATE|TIME"
    r'|TIMESTAMP( WITH TIME ZONE)?|"NULL"'
)


@dataclass(frozen=True)
class StoredResult:
    """A result's first rows, with the files from which the rest can be computed."""

    token: str
    result: Result
    files: tuple[PinnedFile, ...]
    kept: KeptRows | None = None

    @property
    def is_complete(self) -> bool:
        """Whether its pages reach all its rows. Those of a live database's result reach the kept ones."""
        return self.kept is None or self.kept.complete

    @property
    def needed(self) -> tuple[PinnedFile, ...]:
        """The files that its snapshot is made from. There are none if it holds all its rows itself."""
        plain = all(_PLAIN_TYPE.fullmatch(column.type) for column in self.result.columns)
        return () if plain and not self.result.truncated else self.files

    def with_id(self, number: int) -> Result:
        """Its id is its place in the dataset's list, plus a token so that no other dataset's id fits."""
        return replace(self.result, result_id=f"r{number}-{self.token}")


STORED = VersionedJson(StoredResult, exclude={"result": {"facts"}})


def snapshot_key(dataset: Dataset, result: Result) -> str:
    return f"{dataset.key}/{result.result_id}.duckdb"
