"""The Analysis tab, the report, and the same numbers and figures through the API."""

import mimetypes
from typing import Any, Literal

from fastapi import APIRouter, Request, Response
from fastapi.responses import FileResponse, HTMLResponse, JSONResponse

from app.exports.routes import Downloading
from app.results.filters import Filtered, filter_form
from app.studies.choice import Chosen, results_page
from app.web.dependencies import Db
from app.web.helpers import for_analyses
from app.web.pages import see_other
from app.web.revalidating import revalidated

router = APIRouter(tags=["results"])


@router.get("/studies/{name}/analysis", include_in_schema=False)
def analysis_page(request: Request, database: Db, choice: Chosen, filters: Filtered) -> Response:
    if not choice.plan.design.task_type.has_target:
        return see_other(choice.link("/expectations"))
    return results_page(
        request, choice, "results/analysis.html", **filter_form(database, choice, filters)
    )


@router.get("/studies/{name}/analysis/outline", include_in_schema=False)
async def analysis_outline(database: Db, choice: Chosen) -> Response:
    return HTMLResponse(
        await for_analyses.run("app.results.analysis:outline", database, source=choice.source)
    )


@router.get("/studies/{name}/analysis/sections/{analysis}", include_in_schema=False)
async def analysis_section(
    request: Request, database: Db, choice: Chosen, filters: Filtered, analysis: str
) -> Response:
    """The page asks again and again, and an unchanged section is not sent twice."""
    asked = {"source": choice.source, "filters": filters, "name": analysis}
    html = await for_analyses.run("app.results.analysis:section", database, **asked)
    return revalidated(request, html.encode(), "text/html")


@router.get("/api/studies/{name}/analyses", response_model=dict[str, dict[str, Any]])
async def all_analyses(database: Db, choice: Chosen, filters: Filtered) -> Response:
    """Each analysis by name, with its notes and tables, as in the report's results.json."""
    asked = {"source": choice.source, "filters": filters}
    return JSONResponse(await for_analyses.run("app.results.analysis:results", database, **asked))


@router.get("/api/studies/{name}/analyses/{analysis}", response_model=dict[str, Any])
async def one_analysis(database: Db, choice: Chosen, filters: Filtered, analysis: str) -> Response:
    asked = {"source": choice.source, "filters": filters, "name": analysis}
    return JSONResponse(await for_analyses.run("app.results.analysis:results", database, **asked))


@router.get("/api/studies/{name}/analyses/{analysis}/{file_name}", response_class=Response)
async def analysis_file(
    database: Db, choice: Chosen, filters: Filtered, analysis: str, file_name: str
) -> Response:
    """A figure or a table under its name in the report, such as accuracy.pdf or accuracy.csv."""
    asked = {"source": choice.source, "filters": filters, "name": analysis, "file_name": file_name}
    content = await for_analyses.run("app.results.analysis:file", database, **asked)
    return Response(content, media_type=mimetypes.guess_type(file_name)[0])


@router.get("/api/studies/{name}/report.{format}", response_class=FileResponse)
async def report(
    choice: Chosen, download: Downloading, filters: Filtered, format: Literal["html", "zip"]
) -> Response:
    """The page alone, or a zip that adds results.json and every figure with its table."""
    asked = {"source": choice.source, "filters": filters, "page_only": format == "html"}
    return await download.make("app.results.reporting:report_file", "report", **asked)
