"""Uploading files, and importing them as a set."""

from typing import Annotated

from fastapi import APIRouter, Depends, Header, Query, Request, Response
from pydantic import BaseModel

from app.accounts.guards import Experimenter, UploadRoute
from app.stimuli.thumbnails import LARGE, one_at_a_time, shrunk_jpeg
from app.stimuli.upload_import import ImportOptions, start_import
from app.stimuli.uploads import Upload, UploadState, begin_upload, find_upload
from app.web.dependencies import Db
from flaplab.pictures import read_picture_file, read_shape

router = APIRouter(prefix="/api/uploads", tags=["stimuli"], route_class=UploadRoute)

FileName = Annotated[str, Query(max_length=1000, description="Its name, with any folders")]
RAW_BODY = {"requestBody": {"required": True, "content": {"application/octet-stream": {}}}}


class NewUpload(BaseModel):
    key: str


def _own_upload(database: Db, user: Experimenter, key: str) -> Upload:
    return find_upload(database.settings, user.id, key)


OwnUpload = Annotated[Upload, Depends(_own_upload)]


@router.post("", status_code=201)
def new_upload(database: Db, user: Experimenter) -> NewUpload:
    """Begin an upload: send it files, then import it. It is kept for a day."""
    return NewUpload(key=begin_upload(database.settings, user.id))


@router.put("/{key}/upload", status_code=204, openapi_extra=RAW_BODY)
async def send_file(
    request: Request,
    upload: OwnUpload,
    path: FileName,
    content_length: Annotated[int, Header(include_in_schema=False)] = 0,
) -> None:
    """One picture, COCO file, table of boxes or zip of those, as the request's body."""
    await upload.receive(path, request.stream(), content_length)


@router.post("/{key}/import", status_code=202)
def import_upload(
    database: Db, user: Experimenter, upload: OwnUpload, options: ImportOptions
) -> UploadState:
    """Start making a set. Ask for the upload's state until it is `done` or `failed`."""
    start_import(database.settings, upload, options, actor=user.name)
    return upload.state()


@router.get("/{key}")
def upload_state(upload: OwnUpload) -> UploadState:
    return upload.state()


@router.get("/{key}/picture", response_class=Response)
async def uploaded_picture(request: Request, upload: OwnUpload, path: FileName) -> Response:
    """Upright and shrunk, for drawing on. `X-Size` is the width and height that boxes refer to."""

    def draw() -> Response:
        content = read_picture_file(upload.path_of(path))
        size = {"X-Size": ",".join(map(str, read_shape(content).upright))}
        return Response(shrunk_jpeg(content, LARGE), media_type="image/jpeg", headers=size)

    return await one_at_a_time(request, draw)
