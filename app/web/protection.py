"""Headers that every reply carries, and limits that every request meets."""

from fastapi import HTTPException, Request
from fastapi.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY_BYTES = 2_000_000
MAX_PARTICIPANT_BODY_BYTES = 256_000
MAX_UPLOAD_BYTES = 4_000_000_000

PARTICIPANT_PATHS = ("/api/play/", "/play/", "/s/")

_POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; base-uri 'none'; object-src 'none'; "
    "img-src 'self' blob: data:"
)
_ALWAYS = [(b"x-content-type-options", b"nosniff"), (b"referrer-policy", b"same-origin")]
# Recruiters show studies in a frame, and instructions may show pictures from elsewhere.
_FOR_PARTICIPANTS = [*_ALWAYS, (b"content-security-policy", f"{_POLICY} https:".encode())]
_FOR_STAFF = [
    *_ALWAYS,
    (b"content-security-policy", f"{_POLICY}; frame-ancestors 'none'; form-action 'self'".encode()),
]


def allow_upload(request: Request) -> None:
    request.state.body_limit = MAX_UPLOAD_BYTES


class Protection:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        path = scope["path"]
        if "\0" in path or b"%00" in scope["query_string"]:
            refusal = JSONResponse({"detail": "The address has a NUL character in it"}, 400)
            return await refusal(scope, receive, send)
        if path.startswith(PARTICIPANT_PATHS):
            headers, usual_limit = _FOR_PARTICIPANTS, MAX_PARTICIPANT_BODY_BYTES
        else:
            headers, usual_limit = _FOR_STAFF, MAX_BODY_BYTES
        state = scope.setdefault("state", {})
        declared = int(dict(scope["headers"]).get(b"content-length", 0))
        received = 0

        async def receive_within_limit() -> Message:
            nonlocal received
            limit = state.get("body_limit", usual_limit)
            if declared <= limit:
                message = await receive()
                received += len(message.get("body", b""))
                if received <= limit:
                    return message
            raise HTTPException(413, f"The request is larger than {limit:,} bytes")

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                own = message.get("headers", [])
                message["headers"] = [*own, *headers]
                if not any(name == b"cache-control" for name, _ in own):
                    message["headers"].append((b"cache-control", b"no-store"))
            await send(message)

        await self.app(scope, receive_within_limit, send_with_headers)
