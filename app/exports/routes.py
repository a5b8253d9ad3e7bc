"""The Export tab, and the same files through the API."""

import shutil
import tempfile
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.responses import FileResponse
from starlette.concurrency import run_in_threadpool

from app.accounts.audit import audit
from app.accounts.guards import Staff
from app.exports.formats import Format
from app.studies.choice import Choice, Chosen, PlanNumber, results_page
from app.web.dependencies import Db
from app.web.processes import RemoteModule, for_files

if TYPE_CHECKING:
    from app.exports import exporting
else:
    exporting = RemoteModule("app.exports.exporting")


router = APIRouter(tags=["results"])


class Download:
    """Has a background process make a file, in a folder that lasts as long as the reply."""

    def __init__(self, database: Db, user: Staff, choice: Choice, folder: Path) -> None:
        self._database, self._user, self._choice, self._folder = database, user, choice, folder

    async def make(self, job: Callable[..., Path], what: str, **arguments: Any) -> FileResponse:
        study, mode = self._choice.study, self._choice.mode
        path = await for_files.run(job, self._database, folder=self._folder, **arguments)
        await run_in_threadpool(self._record, f"exported the {mode} data: {what}")
        name = f"{study.name}-{mode}-{what}".removesuffix(path.suffix.replace(".", "-"))
        return FileResponse(path, filename=name + path.suffix)

    def _record(self, action: str) -> None:
        with self._database.write() as connection:
            audit(connection, self._user.name, action, study_id=self._choice.study.id)


async def _download(database: Db, user: Staff, choice: Chosen) -> AsyncIterator[Download]:
    folder = tempfile.mkdtemp(prefix="flaplab-export-")
    try:
        yield Download(database, user, choice, Path(folder))
    finally:
        shutil.rmtree(folder, ignore_errors=True)


Downloading = Annotated[Download, Depends(_download)]


@router.get("/studies/{name}/export", include_in_schema=False)
def export_page(request: Request, choice: Chosen) -> Response:
    return results_page(request, choice, "results/export.html")


@router.get("/api/studies/{name}/export", response_class=FileResponse)
async def export_all(
    choice: Chosen,
    download: Downloading,
    format: Format = Format.CSV,
    plan: Annotated[PlanNumber, Query(description="By default, every plan")] = None,
) -> Response:
    """Every table from one moment, with the codebook: a workbook, or else a zip."""
    options = {"name": choice.study.name, "mode": choice.mode, "plan": plan, "format": format}
    return await download.make(exporting.export_file, format, table=None, **options)


@router.get("/api/studies/{name}/export/{table}.csv", response_class=FileResponse)
async def export_table(
    choice: Chosen,
    download: Downloading,
    table: str,
    plan: Annotated[PlanNumber, Query(description="By default, every plan")] = None,
) -> Response:
    """One table, such as trials, clicks, ratings, assignments, screens or codebook."""
    options = {"name": choice.study.name, "mode": choice.mode, "plan": plan}
    return await download.make(exporting.export_file, table, table=table, **options)
