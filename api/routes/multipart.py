"""A multipart upload, written straight to disk and refused as soon as it passes the limit."""

import asyncio
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header
from starlette.requests import Request

from ..errors import InvalidRequest, LimitExceeded
from ..stores.base import local_disk

_HOW = "Send one file as multipart/form-data, in a field named file."
_OTHER_BYTES = 256 * 1024


@dataclass
class Form:
    file_name: str | None = None
    fields: dict[str, str] = field(default_factory=dict)
    size: int = 0
    complete: bool = False


class _Parts:
    """The parser's callbacks."""

    def __init__(self, target: BinaryIO) -> None:
        self.form = Form()
        self._target = target
        self._header = self._value = self._disposition = self._text = b""
        self._field: str | None = None

    def on_header_field(self, data: bytes, start: int, end: int) -> None:
        self._header += data[start:end]

    def on_header_value(self, data: bytes, start: int, end: int) -> None:
        self._value += data[start:end]

    def on_header_end(self) -> None:
        if self._header.lower() == b"content-disposition":
            self._disposition = self._value
        self._header = self._value = b""

    def on_headers_finished(self) -> None:
        options = parse_options_header(self._disposition)[1]
        self._field, self._disposition, self._text = _decoded(options.get(b"name", b"")), b"", b""
        if b"filename" in options:
            if self._field != "file" or self.form.file_name is not None:
                raise InvalidRequest(_HOW)
            # Browsers send a quotation mark in a name as %22.
            self._field, self.form.file_name = None, _decoded(options[b"filename"]).replace("%22", '"')

    def on_part_data(self, data: bytes, start: int, end: int) -> None:
        if self._field is None:
            self.form.size += self._target.write(memoryview(data)[start:end])
        else:
            self._text += data[start:end]

    def on_part_end(self) -> None:
        if self._field is not None:
            self.form.fields[self._field] = _decoded(self._text)

    def on_end(self) -> None:
        self._target.flush()
        self.form.complete = True


def _decoded(raw: bytes) -> str:
    try:
        return raw.decode()
    except UnicodeDecodeError:
        return raw.decode("latin-1")


async def receive_upload(
    request: Request, target: Path, check_size: Callable[[int], None]
) -> tuple[str, dict[str, str]]:
    """Write the file to `target`, and give its name and the form's other fields."""
    kind, options = parse_options_header(request.headers.get("content-type"))
    if kind.lower() != b"multipart/form-data" or not options.get(b"boundary"):
        raise InvalidRequest(_HOW)
    if (declared := request.headers.get("content-length", "")).isdecimal():
        check_size(int(declared) - _OTHER_BYTES)
    with local_disk(), ExitStack() as stack:
        parts = _Parts(stack.enter_context(await asyncio.to_thread(target.open, "wb")))
        form, received = parts.form, 0
        try:
            callbacks = {name: getattr(parts, name) for name in dir(parts) if name.startswith("on_")}
            parser = MultipartParser(options[b"boundary"], callbacks)  # type: ignore[arg-type]
            async for chunk in request.stream():
                await asyncio.to_thread(parser.write, chunk)
                check_size(form.size)
                if (received := received + len(chunk)) - form.size > _OTHER_BYTES:
                    raise LimitExceeded(f"The form's other fields are too large. {_HOW}")
        except FormParserError:
            raise InvalidRequest(f"The upload is malformed. {_HOW}") from None
    if form.file_name is None:
        raise InvalidRequest(_HOW)
    if not form.complete:
        raise InvalidRequest("The upload was cut off before its end, so send it again.")
    return form.file_name, form.fields
