"""A multipart upload, written straight to disk and refused as soon as it passes the limit."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from pathlib import Path
from typing import BinaryIO

from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import Request

from ..errors import InvalidRequest, LimitExceeded
from ..stores.base import local_disk

_HOW = "Send one file as multipart/form-data, in a field named file."
_OTHER_BYTES = 256 * 1024


class _UploadParser(MultiPartParser):
    """Starlette's parser, which by itself spools to the system's temporary folder and accepts a cut-off body."""

    def __init__(self, request: Request, target: BinaryIO, check_size: Callable[[int], None]) -> None:
        super().__init__(request.headers, self._within_limits(request, check_size))
        self.upload = UploadFile(target, size=0)
        self.complete = False

    async def _within_limits(
        self, request: Request, check_size: Callable[[int], None]
    ) -> AsyncGenerator[bytes, None]:
        received = 0
        async for chunk in request.stream():
            yield chunk
            check_size(size := self.upload.size or 0)
            if (received := received + len(chunk)) - size > _OTHER_BYTES:
                raise LimitExceeded(f"The form's other fields are too large. {_HOW}")

    def on_headers_finished(self) -> None:
        super().on_headers_finished()
        part = self._current_part
        if part.file:
            part.file.file.close()
            if part.field_name != "file" or self.upload.filename is not None:
                raise InvalidRequest(_HOW)
            self.upload.filename, part.file = part.file.filename, self.upload

    def on_end(self) -> None:
        self.complete = True


async def receive_upload(
    request: Request, target: Path, check_size: Callable[[int], None]
) -> tuple[str, dict[str, str]]:
    """Write the file to `target`, and give its name and the form's other fields."""
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        raise InvalidRequest(_HOW)
    if (declared := request.headers.get("content-length", "")).isdecimal():
        check_size(int(declared) - _OTHER_BYTES)
    with local_disk(), await asyncio.to_thread(target.open, "wb") as file:
        parser = _UploadParser(request, file, check_size)
        try:
            form = await parser.parse()
        except MultiPartException:
            raise InvalidRequest(f"The upload is malformed. {_HOW}") from None
    if parser.upload.filename is None:
        raise InvalidRequest(_HOW)
    if not parser.complete:
        raise InvalidRequest("The upload was cut off before its end, so send it again.")
    fields = {name: value for name, value in form.items() if isinstance(value, str)}
    # Browsers send a quotation mark in a name as %22.
    return parser.upload.filename.replace("%22", '"'), fields
