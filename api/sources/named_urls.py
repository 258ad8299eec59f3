"""Naming the databases whose URLs were given with no name."""

import re
from collections.abc import Iterable
from itertools import count

from pydantic import SecretStr

from ..settings import Settings, is_source_name
from .databases.url import DatabaseUrl


def with_urls(settings: Settings, urls: Iterable[str]) -> Settings:
    """The settings with these URLs in them, each named after its database."""
    databases = dict(settings.databases)
    for url in map(SecretStr, urls):
        stem = re.sub("[^a-z0-9]+", "_", DatabaseUrl.parse(url.get_secret_value()).default_name.lower())
        stem = stem.strip("_")[:36] or "database"
        names = (f"{stem}_{number}" if number > 1 else stem for number in count(1))
        if url not in databases.values():
            databases[next(name for name in names if is_source_name(name) and name not in databases)] = url
    return settings.model_copy(update={"databases": databases})
