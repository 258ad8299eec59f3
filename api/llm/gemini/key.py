"""The Gemini key: from the settings, or from a private file where the local owner pasted it."""

import os
import re
from contextlib import suppress

from ...errors import Conflict, InvalidRequest
from ...folders import private_folder
from ...settings import Settings
from ...stores.base import local_disk

PROVIDER = "Gemini"
KEY_VARIABLE = "GEMINI_API_KEY"
KEY_PAGE = "https://aistudio.google.com/apikey"
KEY_TERMS = (
    "On the free tier, Google may read what is sent and train on it, and its terms forbid personal or "
    "confidential data there."
)


class GeminiKey:
    """Reads, saves and forgets the key. Its methods block."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._file = settings.home / "secrets" / "gemini-key"

    @property
    def is_fixed(self) -> bool:
        """Whether the environment decides it, so that it cannot be pasted."""
        return bool(self._settings.gemini_api_key or self._settings.use_vertex)

    @property
    def is_usable(self) -> bool:
        """Vertex AI can do without a key."""
        return bool(self._settings.use_vertex or self.read())

    def read(self) -> str | None:
        if self._settings.gemini_api_key:
            return self._settings.gemini_api_key.get_secret_value().strip() or None
        # A key pasted by the local owner is theirs, and is not spent once the server is opened to others.
        if not (self._settings.tokens or self._settings.public):
            with suppress(OSError):
                return self._file.read_text(encoding="ascii").strip() or None
        return None

    def save(self, key: str) -> None:
        if self.is_fixed:
            raise Conflict(f"The key is set in the server's environment, so change {KEY_VARIABLE} there.")
        if not re.fullmatch(r"[\w.~+/=-]{4,512}", key.strip(), re.ASCII):
            raise InvalidRequest("That does not look like a Gemini key: paste the key alone, with no spaces.")
        with local_disk():
            partial = private_folder(self._file.parent) / "gemini-key.partial"
            with open(
                partial, "w", encoding="ascii", opener=lambda p, flags: os.open(p, flags, 0o600)
            ) as file:
                file.write(key.strip())
            partial.replace(self._file)

    def forget(self) -> None:
        with local_disk():
            self._file.unlink(missing_ok=True)
