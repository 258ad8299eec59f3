"""Which language model answers, if any."""

import asyncio
import re
from contextlib import suppress
from dataclasses import dataclass

from pydantic import SecretStr

from ..errors import Conflict, KeyMissing
from ..settings import Settings
from .base import LanguageModel, NotSetUp
from .gemini.key import KEY_PAGE, KEY_TERMS, KEY_VARIABLE, PROVIDER, GeminiKey
from .others.providers import provider_of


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
    context_tokens: int | None
    """What a request may hold, if there is a limit."""
    needs_key: bool = True
    is_own_server: bool = False


class ModelRegistry:
    """Builds the adapter for the settings' model on first use, and again when the key changes."""

    def __init__(self, settings: Settings) -> None:
        self.key = GeminiKey(settings)
        self._settings = settings
        self._other = provider_of(settings)
        self._built_for: object = None
        self._model: asyncio.Future[LanguageModel] | None = None

    def status(self) -> ModelStatus:
        model, tokens = self._settings.model, self._settings.context_tokens
        if not (other := self._other):
            name = model if self.key.is_usable else None
            return ModelStatus(name, PROVIDER, KEY_VARIABLE, KEY_PAGE, KEY_TERMS, self.key.is_fixed, tokens)
        return ModelStatus(
            model if other.key or not other.needs_key else None,
            other.title,
            other.key_variable,
            other.key_page,
            key_terms=f"Questions and the data sent with them then go to {other.title}, under its terms.",
            key_is_fixed=True,
            context_tokens=tokens or other.context_tokens,
            needs_key=other.needs_key,
            is_own_server=other.is_own_server,
        )

    def save_key(self, key: str) -> None:
        """This blocks."""
        if self._other:
            raise Conflict(
                f"Only a Gemini key can be pasted, so set {self._other.key_variable} on the server."
            )
        self.key.save(key)

    def settings_with_key(self) -> Settings:
        """The settings with any pasted key in them, for use with another data folder."""
        key = self.key.read()
        return self._settings.model_copy(update={"gemini_api_key": key and SecretStr(key)})

    async def get(self) -> LanguageModel:
        if not (status := self.status()).name:
            raise KeyMissing(f"There is no {status.provider} key.")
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
        if not self._other:
            from .gemini.adapter import Gemini

            return Gemini(self._settings, key)
        try:
            from .others.adapter import OtherModel

            return OtherModel(self._settings, self._other)
        except ImportError as error:
            # pydantic-ai names the package of a provider that the extra does not cover.
            own = re.search(r"pydantic-ai-slim\[(?!openai|anthropic)[\w-]+]", str(error))
            raise NotSetUp(
                f"{self._settings.model} needs a package that is not installed, so run "
                f"`pip install '{own[0] if own else 'tanong[models]'}'`."
            ) from None

    async def close(self) -> None:
        if self._model:
            with suppress(Exception):
                await (await self._model).close()
        self._model = None
