"""The URLs of the databases that the local owner connected on the page, in a private file."""

import json
import os

from ..folders import private_folder
from ..settings import Settings
from ..stores.base import local_disk


class SavedUrls:
    """By source name. Its methods block."""

    def __init__(self, settings: Settings) -> None:
        self._file = settings.home / "secrets" / "databases.json"
        # They are the local owner's, and are not lent once the server is opened to others.
        self._in_use = not (settings.tokens or settings.public)

    def read(self) -> dict[str, str]:
        try:
            return dict(json.loads(self._file.read_bytes())) if self._in_use else {}
        except (OSError, ValueError, TypeError):
            return {}

    def write(self, urls: dict[str, str]) -> None:
        with local_disk():
            partial = private_folder(self._file.parent) / "databases.partial"
            with open(
                partial, "w", encoding="ascii", opener=lambda p, flags: os.open(p, flags, 0o600)
            ) as file:
                json.dump(urls, file)
            partial.replace(self._file)
