"""Scripts and styles, which a browser keeps only for as long as they are unchanged."""

import mimetypes
import os
from pathlib import Path

from fastapi import Request, Response
from starlette.staticfiles import PathLike, StaticFiles
from starlette.types import Scope

from app.web.revalidating import revalidated

# Windows' registry often calls this plain text, which browsers refuse to run as a module.
mimetypes.add_type("text/javascript", ".js")


class RevalidatedFiles(StaticFiles):
    """Starlette tells versions apart by size and date, which an upgrade may leave as they were."""

    def file_response(
        self, full_path: PathLike, stat_result: os.stat_result, scope: Scope, status_code: int = 200
    ) -> Response:
        path = Path(full_path)
        return revalidated(Request(scope), path.read_bytes(), mimetypes.guess_type(path)[0])
