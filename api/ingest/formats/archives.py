"""Loading the data files in a zip, one at a time. One that cannot be read costs only itself."""

import lzma
import re
import stat
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from ...errors import BadFile, LimitExceeded
from ...sql.quoting import literal
from ...text.phrases import listing, quoted
from ..context import IngestContext
from ..grid import Grid
from ..manifest import ReadOptions
from ..notes import doubt
from . import file_type
from .zip_members import named_members

LoadFile = Callable[[IngestContext, file_type.Format, Path], Iterator[Grid]]

_MIN_FILES = 1000
_FILES_PER_TABLE = 10
_CAUSES_TOLD = 5
_DATA = re.compile(
    r".*\.([ctp]sv|xls[xmb]?|ods|(nd|geo)?json|jsonl|parquet|sqlite3?|s?3?db3?|duckdb|ddb|sql)", re.I
)
_PERHAPS_DATA = re.compile(r"[^.]*|.*\.(txt|tab|dat|data|html?)", re.I)
_ABOUT = re.compile(
    r"(.*[\W_])?(read[ _-]?me)([\W_].*)?|(licen[cs]e|copying|changelog|notice|citation)(\W.*)?", re.I
)
_ARCHIVE = re.compile(r".*\.(zip|tar|tgz|7z|rar|bz2|xz|zst)", re.I)
_NOT_DATA = "they are not data files"
_NESTED = "an archive inside an archive is not unpacked"
_LOCKED = "they are protected by a password"
_EMPTY = "they hold no table"


def load(context: IngestContext, path: Path, load_file: LoadFile) -> Iterator[Grid]:
    skipped: dict[str, list[str]] = defaultdict(list)
    failures: dict[str, str] = {}
    read: list[str] = []
    # Reading a DuckDB member turns off file access, which the members after it need for their own copies.
    context.connection.execute(f"SET allowed_directories = [{literal(str(context.scratch))}]")
    with zipfile.ZipFile(path) as archive:
        _check_count(context, len(archive.infolist()))
        members = named_members(archive)
        context.tally.current_bytes = 0
        for name, member in members.items():
            if reason := _reason_to_skip(name, member):
                skipped[reason].append(name)
                continue
            try:
                for grid in _grids(context, archive, name, member, load_file):
                    read.append(name)
                    yield _with_log_doubt(grid, members)
            except (BadFile, LimitExceeded) as error:
                context.check_size(0)  # too much unpacked is the whole archive's fault
                failures[name] = str(error)
            if name not in read and name not in failures:
                skipped[_EMPTY].append(name)
            context.tally.end_member()
    notes = [
        f"{quoted(name)} in the zip was {'read only in part' if name in read else 'not read'}: {cause}"
        for name, cause in list(failures.items())[:_CAUSES_TOLD]
    ]
    if more := list(failures)[_CAUSES_TOLD:]:
        skipped["they could not be read either"] = more
    notes += [
        f"Files in the zip were skipped, as {reason}: {listing(map(quoted, names), 10)}."
        for reason, names in skipped.items()
    ]
    if not read and _LOCKED in skipped:
        raise context.locked()
    if not read:
        raise BadFile(
            " ".join([f"{context.name} is a zip archive with no data file that can be read.", *notes])
        )
    context.tally.notes += notes


def _check_count(context: IngestContext, count: int) -> None:
    if count > (most := max(_MIN_FILES, _FILES_PER_TABLE * context.limits.max_tables)):
        raise LimitExceeded(f"{context.name} holds more than {most:,} files (TANONG_MAX_TABLES).")


def _base_name(name: str) -> str:
    return name.rpartition("/")[2].lower().removesuffix(".gz")


def _reason_to_skip(name: str, member: zipfile.ZipInfo) -> str | None:
    base = _base_name(name)
    if "/." in f"/{name}" or base.startswith("~$"):
        return "they are hidden"
    if _ARCHIVE.fullmatch(base):
        return _NESTED
    wanted = _DATA.fullmatch(base) or (_PERHAPS_DATA.fullmatch(base) and not _ABOUT.fullmatch(base))
    if not wanted or stat.S_ISLNK(member.external_attr >> 16):
        return _NOT_DATA
    return _LOCKED if member.flag_bits & 1 else None


def _grids(
    outer: IngestContext, archive: zipfile.ZipFile, name: str, member: zipfile.ZipInfo, load_file: LoadFile
) -> Iterator[Grid]:
    with TemporaryDirectory(dir=outer.scratch) as scratch:
        context = replace(outer, name=name, scratch=Path(scratch), options=_options_for(outer.options, name))
        path = file_type.unpacked(context, _extracted(context, archive, member))
        if (kind := file_type.format_of(context, path)) == "zip":
            raise file_type.not_a_table(context, "an archive inside an archive")
        surely_data = kind != "text" or bool(_DATA.fullmatch(_base_name(name)))
        for grid in load_file(context, kind, path):
            if grid.names is not None or _has_table(context, surely_data):
                yield replace(grid, label=" ".join(filter(None, [name, grid.label])), member=name)


def _options_for(options: ReadOptions, name: str) -> ReadOptions:
    """The options that are needed before a member's grid exists. The others go by the grid's label."""
    own = options.sheets.get(name, options)
    return replace(
        options, encoding=own.encoding or options.encoding, delimiter=own.delimiter or options.delimiter
    )


def _extracted(context: IngestContext, archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Path:
    context.check_size(member.file_size)  # spares unpacking what is honest about being too large
    target = context.scratch / "member"
    try:
        with archive.open(member) as packed:
            file_type.copy_within_limit(context, packed, target)
    except NotImplementedError:
        raise BadFile(
            f"{context.name} is compressed in a way that cannot be read, so upload it alone."
        ) from None
    except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, ValueError):
        raise context.damaged("a file") from None
    return target


def _has_table(context: IngestContext, surely_data: bool) -> bool:
    """A text file whose name does not say that it is data may be prose, so most of its lines must split alike."""
    widths = context.rows("SELECT fields, count(*) FROM grid WHERE keep GROUP BY 1 ORDER BY 2 DESC, 1")
    if surely_data or not widths:
        return bool(widths)
    width, lines = widths[0]
    return bool(width > 1 and lines > 1 and lines >= 0.7 * sum(count for _, count in widths))


def _with_log_doubt(grid: Grid, members: dict[str, zipfile.ZipInfo]) -> Grid:
    logs = (members.get(f"{grid.member}{ending}") for ending in ("-wal", ".wal"))
    if not any(log and log.file_size for log in logs):
        return grid
    message = (
        "The database's write-ahead log was not read, so its latest changes may be missing; close the program "
        "that uses it, and zip it again."
    )
    return replace(grid, notes=[*grid.notes, doubt(message)])
