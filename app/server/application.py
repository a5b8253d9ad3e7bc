"""Puts the features' routes together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI
from fastapi.middleware.gzip import GZipMiddleware
from sqlalchemy import select

from app.database.connection import Database
from app.participation.runtime import Runtime
from app.resources import resource_folder
from app.server.routers import ROUTERS
from app.server.routines import repeating, routines
from app.web.errors import EXPECTED, reply_to_error
from app.web.protection import Protection
from app.web.revalidating import RevalidatedFiles


def create_app(database: Database) -> FastAPI:
    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        with repeating(database, *routines()):
            yield

    app = FastAPI(
        title="Flaplab",
        version=version("flaplab"),
        docs_url=None,
        redoc_url=None,
        # Traces would hold participants' tokens, and looking for a collector slows every save.
        telemetry={"tracing": False, "metrics": False, "logs": False},
        lifespan=lifespan,
    )
    app.state.database = database
    app.state.runtime = Runtime(database)
    app.add_middleware(Protection)
    for kind in EXPECTED:
        app.add_exception_handler(kind, reply_to_error)
    static = RevalidatedFiles(directory=resource_folder("static"))
    app.mount("/static", GZipMiddleware(static, compresslevel=6))
    for router in ROUTERS:
        app.include_router(router)

    @app.get("/healthz", tags=["server"])
    def health() -> dict[str, str]:
        with database.read() as connection:
            connection.execute(select(1))
        return {"status": "ok"}

    return app
