"""What this server can do for the caller, signing in, and the local owner's key."""

from typing import Literal

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from .. import __version__
from ..errors import Forbidden
from ..settings import MB
from .access import Caller
from .depends import TheCaller, TheCore, core_of
from .middleware import set_cookie
from .sign_in import SIGN_IN_COOKIE, SIGN_IN_SECONDS

router = APIRouter(prefix="/api", tags=["server"])
# Vercel's cap on a request is 4.5 MB, and a form adds a little to its file.
_VERCEL_FILE_BYTES = 4_400_000


class Health(BaseModel):
    status: Literal["ok", "degraded"]
    model: str | None = Field(description="Null without a key.")
    provider: str = Field(description="Who serves the model, such as Gemini or Ollama.")
    version: str
    access: Literal["local", "token", "visitor", "signed-out", "closed"] = Field(
        description="Of this caller."
    )
    name: str | None = Field(description="The name of this caller's token.")
    identity: str | None = Field(description="Sent back as `X-Tanong-Identity`, it refuses any other caller.")
    can_sign_in: bool
    can_set_key: bool
    can_connect: bool = Field(description="This caller can connect a database.")
    has_databases: bool
    temporary: bool = Field(description="Conversations may vanish at any time.")
    notices: list[str]
    stores: dict[str, str]
    max_upload_bytes: int
    direct_upload_above: int | None = Field(
        description="A larger file goes to the bucket, through `uploads`."
    )


class SignInBody(BaseModel):
    token: str


class KeyBody(BaseModel):
    key: str


def _replace_shared_cookie(request: Request, response: Response, caller: Caller) -> None:
    """With a cookie of its own, a browser stays signed in when another signs out."""
    current = request.app.state.access.sign_in_of(request)
    if current and current.successor and caller.kind == "token" and not caller.refusal:
        set_cookie(request, response, SIGN_IN_COOKIE, current.successor, SIGN_IN_SECONDS)


@router.get("/health")
async def health(request: Request, response: Response, core: TheCore, caller: TheCaller) -> Health:
    """Needs no token."""
    _replace_shared_cookie(request, response, caller)
    settings, stores, model = core.settings, core.store_kinds(), core.model_status()
    problems = await core.store_problems()
    temporary = bool(settings.on_vercel) and not (settings.redis_url and stores["files"] == "s3")
    notices = [*problems, *([str(caller.refusal)] if caller.kind == "closed" else [])]
    if temporary:
        notices.append("Conversations are temporary here, until REDIS_URL and TANONG_FILES_URL are both set.")
    largest = int(
        min(settings.max_upload_mb, settings.visitor_storage_mb if caller.kind == "visitor" else 2**30) * MB
    )
    direct = bool(settings.on_vercel) and stores["files"] == "s3"
    return Health(
        status="degraded" if problems else "ok",
        model=model.name,
        provider=model.provider,
        version=__version__,
        access=caller.kind,
        name=caller.token_name,
        identity=caller.identity,
        can_sign_in=bool(settings.tokens),
        can_set_key=caller.kind == "local" and not model.key_is_fixed,
        can_connect=caller.kind == "local",
        has_databases=bool(core.databases.names),
        temporary=temporary,
        notices=[caller.worded(notice) for notice in notices],
        stores=stores,
        max_upload_bytes=min(largest, _VERCEL_FILE_BYTES) if settings.on_vercel and not direct else largest,
        direct_upload_above=_VERCEL_FILE_BYTES if direct else None,
    )


@router.post("/sign-in", status_code=204)
async def sign_in(body: SignInBody, request: Request, response: Response) -> None:
    """Trade a token for an HttpOnly cookie."""
    cookie = request.app.state.access.sign_in(body.token)
    set_cookie(request, response, SIGN_IN_COOKIE, cookie, SIGN_IN_SECONDS)


@router.delete("/sign-in", status_code=204)
async def sign_out(request: Request, response: Response, caller: TheCaller) -> None:
    """End this browser's cookie, and every copy of it. The token's other browsers stay signed in."""
    caller.check_identity(request)
    if current := request.app.state.access.sign_in_of(request):
        await (await core_of(request)).sign_out(current.ends)
    set_cookie(request, response, SIGN_IN_COOKIE, "", 0)


def _only_local(caller: Caller) -> None:
    if caller.kind != "local":
        raise Forbidden("Only the local owner can set the key here; a server takes it from GEMINI_API_KEY.")


@router.put("/key", status_code=204)
async def set_key(body: KeyBody, core: TheCore, caller: TheCaller) -> None:
    """Keep the local owner's Gemini key in a private file. No route gives it back."""
    _only_local(caller)
    await core.set_key(body.key)


@router.delete("/key", status_code=204)
async def forget_key(core: TheCore, caller: TheCaller) -> None:
    _only_local(caller)
    await core.forget_key()
