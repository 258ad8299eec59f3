"""Who is asking: the local owner, a token's holder, one of that holder's users, or a visitor."""

import ipaddress
import re
import secrets
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal
from urllib.parse import urlsplit

from starlette.requests import HTTPConnection

from ..errors import Forbidden, InvalidRequest, TanongError, Unauthorized
from ..owners import LOCAL_OWNER, VISITOR_PREFIX, digest
from ..settings import Settings
from ..text.for_visitors import without_settings
from .sign_in import SIGN_IN_COOKIE, SignIn, new_cookie, read_cookie, same

VISITOR_COOKIE = "tanong_visitor"
_CLOSED = "This server answers only on its own machine until TANONG_TOKENS or TANONG_PUBLIC is set."


@dataclass(frozen=True)
class Caller:
    """Who sent a request."""

    kind: Literal["local", "token", "visitor", "signed-out", "closed"]
    address: str
    name: str = ""
    refusal: TanongError | None = None
    """Why it gets no data. The page and the health route are still served, so that they can say so."""
    visitor_cookie: str | None = None
    token_name: str | None = None

    @property
    def owner(self) -> str:
        """Raises for a refused caller, so that a route which the middleware does not guard still gives it nothing."""
        if self.refusal:
            raise self.refusal
        return self.name

    @property
    def identity(self) -> str | None:
        """Stands for the owner in a page, which sends it back to be sure that it acts as nobody else."""
        return digest(f"identity {self.name}") if self.name else None

    def check_identity(self, request: HTTPConnection) -> None:
        """A browser's tabs share their cookies, so another tab may have changed who this one is."""
        if request.headers.get("x-tanong-identity") not in (None, self.identity):
            raise Unauthorized("This browser has signed in or out since this page was opened, so reload it.")

    def worded(self, sentence: str) -> str:
        """One of our sentences as this caller may read it."""
        return without_settings(sentence) if self.kind == "visitor" else sentence


def _parse_tokens(setting: str) -> list[tuple[str, str]]:
    pairs = [entry.partition(":") for entry in setting.split(",") if entry.strip()]
    tokens = [(name.strip(), token.strip()) for name, _, token in pairs]
    if not tokens or not all(name and token for name, token in tokens):
        raise InvalidRequest("TANONG_TOKENS must be name:token pairs with commas between them.")
    if len({token for _, token in tokens}) < len(tokens):
        raise InvalidRequest("TANONG_TOKENS has the same token twice.")
    return tokens


def _ip(text: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    with suppress(ValueError):
        address = ipaddress.ip_address(text.strip())
        return getattr(address, "ipv4_mapped", None) or address
    return None


def _is_loopback(host: str) -> bool:
    """`host` may have a port."""
    name = re.sub(r"^\[(.*)\](:\d+)?$|^([^:]*):\d+$", r"\1\3", host.strip().lower())
    address = _ip(name)
    return name == "localhost" or bool(address and address.is_loopback)


class Access:
    """Identifies the caller of a request, from the settings' tokens and its headers and cookies."""

    def __init__(self, settings: Settings) -> None:
        self.origins = [
            origin.strip().rstrip("/") for origin in settings.cors_origins.split(",") if origin.strip()
        ]
        if not all(re.fullmatch(r"https?://[^/*\s]+", origin) for origin in self.origins):
            raise InvalidRequest(
                "TANONG_CORS_ORIGINS must list whole origins, such as https://app.example.com."
            )
        self._tokens = _parse_tokens(settings.tokens.get_secret_value()) if settings.tokens else []
        self._settings = settings

    def sign_in_of(self, request: HTTPConnection) -> SignIn | None:
        """What its cookie stands for, unless it has a bearer token. Only the store knows if that was signed out."""
        if self._bearer(request) is not None or not (cookie := request.cookies.get(SIGN_IN_COOKIE)):
            return None
        return next(filter(None, (read_cookie(cookie, name, token) for name, token in self._tokens)), None)

    def identify(self, request: HTTPConnection, sign_in: SignIn | None) -> Caller:
        """Raises for a request that gets nothing at all, not even the page."""
        address = self._address(request)
        if (bearer := self._bearer(request)) is not None:
            return self._by_token(bearer, request.headers.get("x-tanong-user"), address)
        # A browser sends cookies and its address by itself, even for another site's request, so check the origin.
        self._check_origin(request)
        if "x-tanong-user" in request.headers:
            refusal = Unauthorized("X-Tanong-User needs a bearer token from TANONG_TOKENS.")
            return Caller("signed-out", address, refusal=refusal)
        if sign_in:
            return Caller("token", address, f"token:{sign_in.name}", token_name=sign_in.name)
        if self._settings.public:
            cookie = request.cookies.get(VISITOR_COOKIE, "")
            cookie = cookie if re.fullmatch(r"[\w-]{43}", cookie, re.ASCII) else secrets.token_urlsafe(32)
            return Caller("visitor", address, VISITOR_PREFIX + digest(cookie), visitor_cookie=cookie)
        if self._tokens:
            refusal = Unauthorized("Sign in, or send the header Authorization: Bearer with your token.")
            return Caller("signed-out", address, refusal=refusal)
        if self._from_elsewhere(request):
            return Caller("closed", address, refusal=Forbidden(_CLOSED))
        if not _is_loopback(request.headers.get("host", "")):  # DNS rebinding, or a proxy that hides itself
            raise Forbidden(_CLOSED)
        return Caller("local", address, LOCAL_OWNER)

    def sign_in(self, given: str) -> str:
        """A new cookie for a token."""
        caller = self._by_token(given.strip(), None, "")
        if caller.refusal:
            raise caller.refusal
        return new_cookie(given.strip())

    def _bearer(self, request: HTTPConnection) -> str | None:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        return token.strip() if self._tokens and scheme.lower() == "bearer" else None

    def _by_token(self, given: str, user: str | None, address: str) -> Caller:
        names = [name for name, token in self._tokens if same(given, token)]
        if not names:
            return Caller("signed-out", address, refusal=Unauthorized("That token is not valid."))
        # An empty header is most likely a back end's bug, which must not pool its users under one owner.
        if user is not None and not 0 < len(user.strip()) <= 256:
            raise InvalidRequest("X-Tanong-User must be 1 to 256 characters long.")
        owner = f"token:{names[0]}" + (f":{user.strip()}" if user else "")
        return Caller("token", address, owner, token_name=names[0])

    def _check_origin(self, request: HTTPConnection) -> None:
        origin = request.headers.get("origin")
        if origin is None or origin in self.origins:
            return
        with suppress(ValueError):
            host = urlsplit(origin).netloc
            if host and host in (request.headers.get("host"), request.headers.get("x-forwarded-host")):
                return
        raise Forbidden("Requests from this origin are not allowed unless it is in TANONG_CORS_ORIGINS.")

    def _from_elsewhere(self, request: HTTPConnection) -> bool:
        peer = _ip(request.client.host) if request.client else None
        names = ("x-forwarded-for", "x-real-ip", "x-forwarded-host", "cf-connecting-ip", "true-client-ip")
        relayed = [
            hop for name in names for value in request.headers.getlist(name) for hop in value.split(",")
        ]
        # A bare `proxy_pass` in nginx names no client and rewrites Host. Older versions show by using HTTP/1.0.
        nginx = request.scope.get("http_version") == "1.0" and request.headers.get("connection") == "close"
        return bool(
            self._settings.on_vercel
            or nginx
            or "via" in request.headers
            or (peer and not peer.is_loopback)
            or "forwarded" in request.headers
            or not all(map(_is_loopback, relayed))
        )

    def _address(self, request: HTTPConnection) -> str:
        """Vercel sets its headers itself. Elsewhere, uvicorn decides which proxies to believe."""
        host = request.client.host if request.client else ""
        if self._settings.on_vercel:
            host = (
                request.headers.get("x-real-ip") or request.headers.get("x-forwarded-for", host).split(",")[0]
            )
        address = _ip(host)
        if isinstance(address, ipaddress.IPv6Address):  # one subscriber usually has a whole /64
            return str(ipaddress.IPv6Network((int(address), 64), strict=False))
        return str(address or host)
