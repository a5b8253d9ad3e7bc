"""Lets a browser keep a reply, and has it ask each time whether its copy still holds."""

import mimetypes
import zlib
from pathlib import Path

from cachetools import LRUCache
from fastapi import Request, Response
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

# Windows' registry often calls this plain text, which browsers refuse to run as a module.
mimetypes.add_type("text/javascript", ".js")


def revalidated(request: Request, content: bytes, media_type: str | None) -> Response:
    tag = f'"{zlib.crc32(content):x}"'
    headers = {"ETag": tag, "Cache-Control": "no-cache"}
    if tag in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    return Response(content, headers=headers, media_type=media_type)


class RevalidatedFiles(StaticFiles):
    """Starlette tells versions apart by size and date, which an upgrade may leave as they were."""

    def __init__(self, directory: Path) -> None:
        super().__init__(directory=directory)
        self._folder = directory
        self._allowed: LRUCache[tuple[str, str], bool] = LRUCache(1000)

    async def get_response(self, path: str, scope: Scope) -> Response:
        # Starlette checks a path on a thread, which is too dear for each file of each arrival.
        if (asked := (scope["method"], path)) not in self._allowed:
            await super().get_response(path, scope)
            self._allowed[asked] = True
        content = (self._folder / path).read_bytes()
        return revalidated(Request(scope), content, mimetypes.guess_type(path)[0])
