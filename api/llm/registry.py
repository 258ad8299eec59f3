"""Which language model answers, if any."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass

from pydantic import SecretStr

from ..errors import KeyMissing
from ..settings import Settings
from .base import LanguageModel
from .gemini.key import KEY_PAGE, KEY_TERMS, KEY_VARIABLE, PROVIDER, GeminiKey


@dataclass(frozen=True)
class ModelStatus:
    """The model in use, and what to tell someone who has no key for it."""

    name: str | None
    """None without a key."""
    provider: str
    key_variable: str
    key_page: str
    key_terms: str
    """What someone should know before they get a key."""
    key_is_fixed: bool


class ModelRegistry:
    """Builds the adapter for the settings' model on first use, and again when the key changes."""

    def __init__(self, settings: Settings) -> None:
        self.key = GeminiKey(settings)
        self._settings = settings
        self._built_for: object = None
        self._model: asyncio.Future[LanguageModel] | None = None

    def status(self) -> ModelStatus:
        name = self._settings.model if self.key.is_usable else None
        return ModelStatus(name, PROVIDER, KEY_VARIABLE, KEY_PAGE, KEY_TERMS, self.key.is_fixed)

    def settings_with_key(self) -> Settings:
        """The settings with any pasted key in them, for use with another data folder."""
        key = self.key.read()
        return self._settings.model_copy(update={"gemini_api_key": key and SecretStr(key)})

    async def get(self) -> LanguageModel:
        if not self.key.is_usable:
            raise KeyMissing(f"There is no {PROVIDER} key.")
        # An adapter's connections belong to one event loop.
        wanted = (key := self.key.read(), asyncio.get_running_loop())
        if (
            self._model is None
            or self._built_for != wanted
            or (self._model.done() and self._model.exception())
        ):
            self._built_for = wanted
            self._model = asyncio.ensure_future(asyncio.to_thread(self._build, key))
        return await asyncio.shield(self._model)

    def _build(self, key: str | None) -> LanguageModel:
        from .gemini.adapter import Gemini

        return Gemini(self._settings, key)

    async def close(self) -> None:
        if self._model:
            with suppress(Exception):
                await (await self._model).close()
        self._model = None
