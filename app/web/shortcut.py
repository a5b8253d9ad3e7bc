"""Takes a crowd's requests straight to their endpoints, at a fraction of FastAPI's cost.

The endpoints stay FastAPI's routes too, for the API's reference and for other methods. Each is
async, takes `request`, path parameters and at most one JSON body, and has no dependencies.
"""

import inspect
import json
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute
from pydantic import create_model
from pydantic_core import to_json
from starlette.types import ASGIApp, Receive, Scope, Send

from app.web.errors import EXPECTED, reply_to_error
from flaplab.errors import InputError, named_faults


class Shortcut:
    def __init__(self, app: ASGIApp, router: APIRouter) -> None:
        self.app = app
        self._endpoints = [_Endpoint(each) for each in router.routes if isinstance(each, APIRoute)]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        for endpoint in self._endpoints:
            route = endpoint.route
            if scope.get("method") in (route.methods or ()) and (
                match := route.path_regex.match(scope["path"])
            ):
                request = Request(scope, receive)
                try:
                    response = await endpoint.call(request, match.groupdict())
                except EXPECTED as error:
                    response = await reply_to_error(request, error)
                return await response(scope, receive, send)
        await self.app(scope, receive, send)


class _Endpoint:
    def __init__(self, route: APIRoute) -> None:
        self.route = route
        fields: dict[str, Any] = {
            name: (parameter.annotation, ...)
            for name, parameter in inspect.signature(route.endpoint).parameters.items()
            if name != "request"
        }
        self._arguments = create_model("Arguments", **fields)
        [self._body] = fields.keys() - route.param_convertors.keys() or [""]

    async def call(self, request: Request, given: dict[str, Any]) -> Response:
        if self._body:
            given[self._body] = await _json_body(request)
        with named_faults():
            arguments = self._arguments.model_validate(given)
        reply = await self.route.endpoint(request, **vars(arguments))
        if isinstance(reply, Response):
            return reply
        return Response(to_json(reply), media_type="application/json")


async def _json_body(request: Request) -> Any:
    # Another site's form can send any text, but not under this type.
    if not request.headers.get("content-type", "").lower().startswith("application/json"):
        raise InputError("The body must be sent as application/json")
    try:
        return json.loads(await request.body())
    except (ValueError, RecursionError) as error:
        raise InputError(f"The body is not JSON: {error}") from None
