"""Puts the features' routes together."""

from importlib.metadata import version

from fastapi import FastAPI
from sqlalchemy import select

from app.database.connection import Database
from app.participation import routes as participant_routes
from app.participation.runtime import Runtime
from app.server.routers import ROUTERS
from app.web.errors import EXPECTED, reply_to_error
from app.web.protection import Protection
from app.web.shortcut import Shortcut
from app.web.static import StaticFiles


def create_app(database: Database) -> FastAPI:
    app = FastAPI(title="Flaplab", version=version("flaplab"), docs_url=None, redoc_url=None)
    app.state.database = database
    app.state.runtime = Runtime(database)
    # A request meets the last of these first.
    app.add_middleware(Shortcut, router=participant_routes.router)
    app.add_middleware(StaticFiles)
    app.add_middleware(Protection)
    for kind in EXPECTED:
        app.add_exception_handler(kind, reply_to_error)
    for router in ROUTERS:
        app.include_router(router)

    @app.get("/healthz", tags=["server"])
    def health() -> dict[str, str]:
        with database.read() as connection:
            connection.execute(select(1))
        return {"status": "ok"}

    return app
