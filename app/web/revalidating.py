"""Lets a browser keep a reply, and has it ask each time whether its copy still holds."""

import zlib

from fastapi import Request, Response


def revalidated(request: Request, content: bytes, media_type: str | None) -> Response:
    tag = f'"{zlib.crc32(content):x}"'
    headers = {"ETag": tag, "Cache-Control": "no-cache"}
    if tag in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    return Response(content, headers=headers, media_type=media_type)
