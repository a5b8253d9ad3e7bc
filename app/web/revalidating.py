"""Lets a browser keep a reply, and has it ask each time whether its copy still holds."""

import mimetypes
import os
import zlib
from pathlib import Path

from fastapi import Request, Response
from starlette.staticfiles import PathLike, StaticFiles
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

    def file_response(
        self, full_path: PathLike, stat_result: os.stat_result, scope: Scope, status_code: int = 200
    ) -> Response:
        path = Path(full_path)
        return revalidated(Request(scope), path.read_bytes(), mimetypes.guess_type(path)[0])
