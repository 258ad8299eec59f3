"""A database's URL, taken apart. No message and no `repr` holds its password."""

import re
from dataclasses import dataclass, field, replace
from typing import Any, Self
from urllib.parse import unquote

from ...errors import InvalidRequest
from .languages import LANGUAGES

_DIALECTS = {
    "postgresql": "postgres",
    "postgres": "postgres",
    "mysql": "mysql",
    "mariadb": "mysql",
    "trino": "trino",
}
_EXAMPLES = {
    "postgres": "postgresql://user:password@host:5432/database",
    "mysql": "mysql://user:password@host:3306/database",
    "trino": "trino://user@host:8080/catalog/schema",
}
_SSL_MODES = ("disable", "prefer", "require", "verify-ca", "verify-full")
_OPTIONS = ("schemas", "hidden", "visible", "sslmode", "sslrootcert", "sslcert", "sslkey")
# These are in the URLs that hosting services hand out.
_LIBPQ_OPTIONS = ("channel_binding", "options", "target_session_attrs", "sslnegotiation", "gssencmode")
_IGNORED = ("application_name", "connect_timeout", "charset", "pgbouncer")
_SYNONYMS = {
    "schema": "schemas",
    "ssl-mode": "sslmode",
    "ssl_mode": "sslmode",
    "ssl-ca": "sslrootcert",
    "ssl_ca": "sslrootcert",
    "disabled": "disable",
    "preferred": "prefer",
    "required": "require",
    "verify_ca": "verify-ca",
    "verify_identity": "verify-full",
}
_SCHEME = re.compile(r"\s*(?:jdbc:)?([a-z][a-z0-9.-]+)(?:\+\w+)?://", re.IGNORECASE)
_ADDRESS = re.compile(
    r"(?:\[(?P<ip>[^\]]+)\]|(?P<host>[^:/?\s]*))(?::(?P<port>[^/?]*))?(?:/(?P<path>[^?]*))?"
)


def looks_like_url(text: str) -> bool:
    """True for any scheme, so that a wrong one is told so and is not taken for a file's name."""
    return _SCHEME.match(text) is not None


@dataclass(frozen=True)
class DatabaseUrl:
    dialect: str
    """sqlglot's name for it."""
    host: str
    """A name or an address. One that starts with `/` is the path of a Unix socket."""
    port: int
    user: str
    password: str = field(repr=False)
    database: str
    """In Trino, the catalog."""
    schemas: tuple[str, ...] = ()
    """The schemas to show. With none, it is all of the database's own."""
    sslmode: str = "prefer"
    sslrootcert: str = ""
    sslcert: str = ""
    sslkey: str = ""
    libpq: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    hidden: tuple[str, ...] | None = None
    visible: tuple[str, ...] = ()
    """These two are the reading options of the same names, with each column as `column` or `table.column`."""

    @property
    def engine(self) -> str:
        return LANGUAGES[self.dialect].title

    @property
    def default_name(self) -> str:
        return re.sub(r"\W+", "_", self.database.lower()).strip("_") or self.dialect

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{self.engine.lower()}://{self.user}@{host}:{self.port}/{self.database}"

    @classmethod
    def from_json(cls, value: dict[str, Any]) -> Self:
        return replace(cls(**value), schemas=tuple(value["schemas"]), libpq=tuple(map(tuple, value["libpq"])))

    @classmethod
    def parse(cls, text: str) -> Self:
        scheme = _SCHEME.match(text)
        if not scheme or not (dialect := _DIALECTS.get(scheme[1].lower())):
            given = f", not {scheme[1][:20]}://" if scheme else ""
            raise InvalidRequest(f"A database's URL starts with postgresql://, mysql:// or trino://{given}.")

        def wrong(problem: str) -> InvalidRequest:
            return InvalidRequest(f"The database's URL {problem}. Write it as {_EXAMPLES[dialect]}.")

        rest = text[scheme.end() :].strip()
        if re.search(r"[\0-\x1f\ud800-\udfff]|%00", rest):
            raise wrong("holds a control character")
        # People paste passwords unescaped. Up to the last @, no part of one can be taken for the host.
        last = re.split(r"[?&](?:password|user)=", rest)[0].rfind("@")
        user, _, password = rest[: max(last, 0)].partition(":")
        place, _, query = rest[last + 1 :].partition("?")
        if not (address := _ADDRESS.fullmatch(place)):
            raise wrong("has no valid host")
        if address["port"] and not (
            re.fullmatch("[0-9]{1,5}", address["port"]) and 0 < int(address["port"]) < 65536
        ):
            raise wrong("has a port that is not a number from 1 to 65535")
        options = _options(query, dialect)
        host = options.get("host") or unquote(address["ip"] or address["host"])
        user, password = options.get("user", unquote(user)), options.get("password", unquote(password))
        database, *below = [unquote(part) for part in (address["path"] or "").rstrip("/").split("/")]
        if not host:
            raise wrong("names no host")
        if not user and dialect != "postgres":
            raise wrong("names no user")
        if not database:
            raise wrong(f"names no {'catalog' if dialect == 'trino' else 'database'}")
        if len(below) > (dialect == "trino"):
            raise wrong("has too many parts after its host")

        schemas = [*below, *_items(options.get("schemas", ""))]
        port = int(address["port"] or 0)
        sslmode = _ssl_mode(options, dialect, port, password)
        if dialect == "trino":
            database, schemas = database.lower(), [schema.lower() for schema in schemas]
        usual = {"postgres": 5432, "mysql": 3306, "trino": 8080 if sslmode == "disable" else 443}
        return cls(
            dialect,
            host,
            port or usual[dialect],
            user,
            password,
            database,
            tuple(dict.fromkeys(schemas)),
            sslmode,
            options.get("sslrootcert", ""),
            options.get("sslcert", ""),
            options.get("sslkey", ""),
            tuple((name, options[name]) for name in _LIBPQ_OPTIONS if name in options),
            _items(options["hidden"]) if "hidden" in options else None,
            _items(options.get("visible", "")),
        )


def _items(text: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, text.split(","))))


def _options(query: str, dialect: str) -> dict[str, str]:
    known = {
        *_OPTIONS,
        *_IGNORED,
        "user",
        "password",
        "host",
        *(_LIBPQ_OPTIONS if dialect == "postgres" else ()),
    }
    options: dict[str, str] = {}
    for pair in filter(None, query.split("&")):
        name, _, value = map(unquote, pair.partition("="))
        name = _SYNONYMS.get(name.lower(), name.lower())
        if name not in known:
            # After an unescaped & in a password, the name would be the rest of that password.
            shown = "" if "password" in options else f" ({name[:30]})"
            raise InvalidRequest(
                f"The database's URL has an unknown option{shown}. The options are {', '.join(_OPTIONS)}."
            )
        options[name] = value
    return options


def _ssl_mode(options: dict[str, str], dialect: str, port: int, password: str) -> str:
    mode = options.get("sslmode", "verify-full" if "sslrootcert" in options else "prefer").lower()
    mode = _SYNONYMS.get(mode, mode)
    if mode not in _SSL_MODES:
        raise InvalidRequest(f"In the database's URL, sslmode must be one of {', '.join(_SSL_MODES)}.")
    if mode == "require" and "sslrootcert" in options:  # as libpq has it
        mode = "verify-ca"
    if dialect != "trino":
        return mode
    if mode == "disable" and password:
        raise InvalidRequest("Trino takes a password only over TLS, so remove sslmode=disable from its URL.")
    if mode == "prefer":  # HTTP cannot negotiate it
        return "verify-full" if password or port in (443, 8443) else "disable"
    return mode
