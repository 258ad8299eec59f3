"""Asking without a stream, and resuming or stopping one."""

from fastapi import APIRouter, Request, Response

from ..conversations.exchange import Exchange, Question, new_id
from ..conversations.records import SessionRef
from ..turns.task import TurnTask
from .depends import TheCore, TheSession, caller_of, core_of
from .schemas import Analysis, AnalyzeBody, PlainChatBody, PlainReply, WarningOut
from .stream import TurnStream

router = APIRouter(tags=["chat"])
STREAM: dict[int | str, dict[str, object]] = {
    200: {"description": "The AI SDK UI message stream, v1.", "content": {"text/event-stream": {}}}
}


async def start_turn(request: Request, session_id: str, question: Question) -> TurnTask:
    core, caller = await core_of(request), await caller_of(request)
    return await core.ask(
        SessionRef(caller.owner, session_id), question, caller.address, request.state.request_id
    )


@router.get(
    "/api/chat/{id}/stream", response_class=Response, responses={**STREAM, 204: {"description": "None."}}
)
async def resume(ref: TheSession, core: TheCore, html: bool = False) -> Response:
    """The running turn, from its start."""
    batches = await core.follow(ref)
    return TurnStream(batches, html) if batches else Response(status_code=204)


@router.post("/api/chat/{id}/stop", status_code=204)
async def stop(ref: TheSession, core: TheCore) -> None:
    """Cancel the running turn and its query. The text so far is kept."""
    await core.stop(ref)


@router.post("/api/analyze", response_model_exclude_defaults=True)
async def analyze(body: AnalyzeBody, request: Request) -> Analysis:
    """The answer alone."""
    outcome = await (await start_turn(request, body.session_id, Question(body.query))).wait()
    exchange = outcome.exchange
    if not exchange.success:
        raise outcome.as_error()
    return Analysis(response=outcome.with_warning(exchange.answer), warnings=_warnings(exchange))


@router.post("/chat/v2")
async def chat_v2(body: PlainChatBody, request: Request) -> PlainReply:
    """The answer with its rows, or a "which one?" with its options."""
    session_id = new_id() if body.session_id is None else body.session_id
    outcome = await (await start_turn(request, session_id, Question(body.query))).wait()
    exchange = outcome.exchange
    message = exchange.answer
    if exchange.error and exchange.error not in message:
        message = f"{message}\n\n{exchange.error}"
    asking = exchange.data("clarification")
    result = exchange.results[-1] if exchange.results and not asking else None
    return PlainReply(
        message=outcome.with_warning(message or "The answer was stopped."),
        data=asking[0]["options"] if asking else result.records() if result else [],
        needs_clarification=bool(asking),
        session_id=session_id,
        result_id=result.result_id if result else None,
        truncated=bool(result and result.truncated),
        error=exchange.error,
        warnings=_warnings(exchange),
    )


def _warnings(exchange: Exchange) -> list[WarningOut]:
    return [WarningOut(**warning.to_json()) for warning in exchange.warnings]
