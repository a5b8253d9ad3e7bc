"""Turns errors into a page for a person, or JSON with a `detail` for a program."""

import logging
from urllib.parse import quote, urlencode

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from sqlalchemy import exc as database_errors
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from app.languages.words import Phrase
from app.web.pages import page, see_other
from flaplab.errors import ConflictError, InputError, NotFoundError, describe_invalid

log = logging.getLogger(__name__)


class SignedOutError(InputError):
    """No valid session or token came with the request."""


class ForbiddenError(InputError):
    """The caller is known, and may not do this."""


class ThrottledError(InputError):
    """The caller asks too often."""


STATUS = {
    SignedOutError: 401,
    ForbiddenError: 403,
    NotFoundError: 404,
    ConflictError: 409,
    ThrottledError: 429,
}
DATABASE_AWAY = (database_errors.OperationalError, database_errors.TimeoutError)
EXPECTED = (InputError, RequestValidationError, HTTPException, ClientDisconnect, *DATABASE_AWAY)


async def reply_to_error(request: Request, error: Exception) -> Response:
    """For one of `EXPECTED`."""
    match error:
        case SignedOutError() if _wants_page(request):
            asked = request.scope  # `request.url` would cut a study's name at a ? or a #
            back = f"{quote(asked['path'])}?{asked['query_string'].decode('latin-1')}".rstrip("?")
            query = urlencode({"next": back if request.method == "GET" else "/"})
            return see_other(f"/login?{query}")
        case InputError():
            status = next((code for kind, code in STATUS.items() if isinstance(error, kind)), 422)
            return _reply(request, status, error.args[0] if error.args else "")
        case RequestValidationError():
            return _reply(request, 422, _describe_request(error))
        case HTTPException():
            response = _reply(request, error.status_code, error.detail)
            response.headers.update(error.headers or {})
            return response
        case ClientDisconnect():
            return Response(status_code=400)
    log.error("The database failed: %s", getattr(error, "orig", error))
    return _reply(request, 503, "The database cannot be used just now. Please try again.")


def _describe_request(error: RequestValidationError) -> str:
    match error.errors():
        case [{"type": "json_invalid", "ctx": {"error": cause}}]:
            return f"The body is not JSON: {cause}"
    if isinstance(error.body, bytes):  # left unparsed, since another site's form could send it
        return "The body must be sent as application/json"
    return describe_invalid(error)  # type: ignore[arg-type]


def _wants_page(request: Request) -> bool:
    return "text/html" in request.headers.get("accept", "")


def _reply(request: Request, status: int, message: str) -> Response:
    if _wants_page(request):
        return page(request, "error.html", status_code=status, message=message)
    body: dict[str, object] = {"detail": str(message)}
    if isinstance(message, Phrase):  # a participant's page says it in the study's language
        body["phrase"] = {"key": message.key, "values": message.values}
    return JSONResponse(body, status)
