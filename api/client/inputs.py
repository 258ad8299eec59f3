"""What `connect` is given, as files and databases. The caller's own data is only ever read."""

import os
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import SecretStr

from ..errors import BadFile, InvalidRequest, reason_of
from ..settings import SOURCE_NAME_RULE, Settings, is_source_name
from ..sources.databases.url import DatabaseUrl, looks_like_url
from ..sources.named_urls import with_urls

Input = str | os.PathLike[str] | object
"""A path, a database's URL, or a pandas, polars or Arrow table."""
_UNNAMED = "data"


@dataclass(frozen=True)
class Inputs:
    settings: Settings
    """With the databases among them."""
    databases: list[str]
    paths: list[Path]
    """Those that go by their own names."""
    tables: dict[str, object]
    """Paths and tables in memory, by the names that they are to have."""


def classify(settings: Settings, unnamed: Sequence[Input], named: Mapping[str, Input]) -> Inputs:
    urls = {name.lower(): one for name, one in named.items() if isinstance(one, str) and looks_like_url(one)}
    for name, url in urls.items():
        if not is_source_name(name):
            raise InvalidRequest(f"{name} cannot name a database: {SOURCE_NAME_RULE}.")
        DatabaseUrl.parse(url)
    loose = [one for one in unnamed if isinstance(one, str) and looks_like_url(one)]
    secrets = {name: SecretStr(url) for name, url in urls.items()}
    settings = with_urls(settings.model_copy(update={"databases": settings.databases | secrets}), loose)
    given = {*urls.values(), *loose}

    tables: dict[str, object] = {name: one for name, one in named.items() if name.lower() not in urls}
    frames = [one for one in unnamed if not isinstance(one, str | os.PathLike)]
    if len(frames) + (_UNNAMED in tables and bool(frames)) > 1:
        raise InvalidRequest("Give each table a name, as in connect(orders=frame).")
    return Inputs(
        settings,
        [name for name, url in settings.databases.items() if url.get_secret_value() in given],
        [Path(one) for one in unnamed if isinstance(one, str | os.PathLike) and one not in given],
        tables | ({_UNNAMED: frames[0]} if frames else {}),
    )


def write(name: str, table: object, target: Path) -> str:
    """Copy a file, or a table in memory, to `target`. Gives the file name to read it under. This blocks."""
    if isinstance(table, str | os.PathLike):
        source = Path(table).expanduser()
        try:
            shutil.copyfile(source, target)
        except OSError as error:
            raise BadFile(f"{source.name} cannot be opened: {reason_of(error)}.") from None
        return name + "".join(source.suffixes[-2 if source.suffix == ".gz" else -1 :])

    from .frames import write_parquet

    write_parquet(name, table, target)
    return f"{name}.parquet"
