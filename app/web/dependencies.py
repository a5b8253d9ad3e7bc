from typing import Annotated

from fastapi import Depends, Path, Request

from app.database.connection import Database
from app.database.schema import LARGEST_INTEGER

RowId = Annotated[int, Path(ge=0, le=LARGEST_INTEGER)]


async def _database(request: Request) -> Database:
    return request.app.state.database


Db = Annotated[Database, Depends(_database)]


def public_url(request: Request) -> str:
    """The address at which others reach this server, with no slash at the end."""
    return request.app.state.database.settings.public_url or str(request.base_url).rstrip("/")
