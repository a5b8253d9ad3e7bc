"""Scripts and styles. Each arrival asks for about twenty, so they take no thread and no routing."""

import mimetypes

from fastapi import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from app.resources import resource_folder
from app.web.revalidating import revalidated

# Windows' registry often calls this plain text, which browsers refuse to run as a module.
mimetypes.add_type("text/javascript", ".js")


class StaticFiles:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app
        folder = resource_folder("static")
        self._files = {
            f"/static/{path.relative_to(folder).as_posix()}": path for path in folder.rglob("*.*")
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = self._files.get(scope.get("path", ""))
        if path is None or scope.get("method") not in ("GET", "HEAD"):
            return await self.app(scope, receive, send)
        response = revalidated(Request(scope), path.read_bytes(), mimetypes.guess_type(path)[0])
        await response(scope, receive, send)
