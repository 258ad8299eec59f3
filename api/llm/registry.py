"""Which model answers, if any: the key comes from the settings, or from a private file."""

import asyncio
import os
import re
from contextlib import suppress

from ..errors import Conflict, InvalidRequest
from ..settings import Settings
from ..stores.base import local_disk, private_folder
from ..workers.startup import collector_paused
from .base import LanguageModel


class ModelRegistry:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._key_file = settings.home / "secrets" / "gemini-key"
        self._made_for: object = None
        self._model: asyncio.Future[LanguageModel] | None = None

    @property
    def key_is_fixed(self) -> bool:
        return bool(self._settings.gemini_api_key or self._settings.use_vertex)

    def key(self) -> str | None:
        if self._settings.gemini_api_key:
            return self._settings.gemini_api_key.get_secret_value().strip() or None
        # A key pasted by the local owner is theirs, and is not spent once the server is opened to others.
        if not (self._settings.tokens or self._settings.public):
            with suppress(OSError):
                return self._key_file.read_text(encoding="ascii").strip() or None
        return None

    @property
    def name(self) -> str | None:
        return self._settings.model if self._settings.use_vertex or self.key() else None

    async def get(self) -> LanguageModel | None:
        key = self.key()
        if not (key or self._settings.use_vertex):
            return None
        # Its connections belong to one event loop.
        wanted = (key, asyncio.get_running_loop())
        if (
            self._model is None
            or self._made_for != wanted
            or (self._model.done() and self._model.exception())
        ):
            self._made_for = wanted
            self._model = asyncio.ensure_future(asyncio.to_thread(self._build, key))
        return await asyncio.shield(self._model)

    def _build(self, key: str | None) -> LanguageModel:
        with collector_paused():
            from .gemini.adapter import Gemini

        return Gemini(self._settings, key)

    def save_key(self, key: str) -> None:
        """This blocks."""
        if self.key_is_fixed:
            raise Conflict("The key is set in the server's environment, so change GEMINI_API_KEY there.")
        if not re.fullmatch(r"[\w.~+/=-]{4,512}", key.strip(), re.ASCII):
            raise InvalidRequest("That does not look like a Gemini key: paste the key alone, with no spaces.")
        with local_disk():
            partial = private_folder(self._key_file.parent) / "gemini-key.partial"
            with open(
                partial, "w", encoding="ascii", opener=lambda p, flags: os.open(p, flags, 0o600)
            ) as file:
                file.write(key.strip())
            partial.replace(self._key_file)

    def forget_key(self) -> None:
        with local_disk():
            self._key_file.unlink(missing_ok=True)

    async def close(self) -> None:
        if self._model:
            with suppress(Exception):
                await (await self._model).close()
        self._model = None
