"""Puts the features' routes together."""

from importlib.metadata import version

from fastapi import FastAPI
from sqlalchemy import select

from app.database.connection import Database
from app.participation import routes as participant_routes
from app.participation.stage import Stage
from app.resources import import_modules
from app.web.errors import EXPECTED, reply_to_error
from app.web.protection import Protection
from app.web.shortcut import Shortcut
from app.web.static import StaticFiles

TRIED_FIRST = "app.studies.builder_routes"  # or /studies/new would be taken for a study


def create_app(database: Database) -> FastAPI:
    app = FastAPI(title="Flaplab", version=version("flaplab"), docs_url=None, redoc_url=None)
    app.state.database = database
    app.state.stage = Stage(database)
    # A request meets the last of these first.
    app.add_middleware(Shortcut, router=participant_routes.router)
    app.add_middleware(StaticFiles)
    app.add_middleware(Protection)
    for kind in EXPECTED:
        app.add_exception_handler(kind, reply_to_error)
    modules = import_modules("**/*routes.py")
    for module in sorted(modules, key=lambda module: module.__name__ != TRIED_FIRST):
        app.include_router(module.router)

    @app.get("/healthz", tags=["server"])
    def health() -> dict[str, str]:
        with database.read() as connection:
            connection.execute(select(1))
        return {"status": "ok"}

    return app
