"""Downloads a study's pack."""

from typing import TYPE_CHECKING, Annotated

from fastapi import APIRouter, Query, Response
from fastapi.responses import FileResponse

from app.accounts.guards import EditableStudy
from app.exports.routes import Downloading
from app.studies.choice import Chosen
from app.web.processes import RemoteModule

if TYPE_CHECKING:
    from app.sharing import packing
else:
    packing = RemoteModule("app.sharing.packing")

router = APIRouter(tags=["studies"])


@router.get("/api/studies/{name}/pack", response_class=FileResponse)
async def pack(
    study: EditableStudy,
    choice: Chosen,
    download: Downloading,
    data: Annotated[bool, Query(description="Include the participants' data")] = True,
) -> Response:
    """One zip from which `flaplab study unpack` gives another lab the study, with every plan."""
    what, mode = ("pack", choice.mode) if data else ("pack-without-data", None)
    return await download.make(packing.pack_file, what, name=study.name, mode=mode)
