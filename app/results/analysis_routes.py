"""The Analysis tab, the report, and the same numbers and figures through the API."""

import mimetypes
from typing import Any, Literal

from fastapi import APIRouter, Request, Response
from fastapi.responses import FileResponse, HTMLResponse, JSONResponse

from app.exports.routes import Downloading
from app.results import jobs
from app.results.filters import Filtered, filter_form
from app.studies.choice import Chosen, results_page
from app.web.dependencies import Db
from app.web.pages import see_other
from app.web.processes import for_analyses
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
    return HTMLResponse(await for_analyses.run(jobs.analysis.outline, database, choice.source))


@router.get("/studies/{name}/analysis/sections/{analysis}", include_in_schema=False)
async def analysis_section(
    request: Request, database: Db, choice: Chosen, filters: Filtered, analysis: str
) -> Response:
    """The page asks again and again, and an unchanged section is not sent twice."""
    html = await for_analyses.run(jobs.analysis.section, database, choice.source, filters, analysis)
    return revalidated(request, html.encode(), "text/html")


@router.get("/api/studies/{name}/analyses", response_model=dict[str, dict[str, Any]])
async def all_analyses(database: Db, choice: Chosen, filters: Filtered) -> Response:
    """Each analysis by name, with its notes and tables, as in the report's results.json."""
    return JSONResponse(
        await for_analyses.run(jobs.analysis.results, database, choice.source, filters)
    )


@router.get("/api/studies/{name}/analyses/{analysis}", response_model=dict[str, Any])
async def one_analysis(database: Db, choice: Chosen, filters: Filtered, analysis: str) -> Response:
    found = await for_analyses.run(
        jobs.analysis.results, database, choice.source, filters, analysis
    )
    return JSONResponse(found)


@router.get("/api/studies/{name}/analyses/{analysis}/{file_name}", response_class=Response)
async def analysis_file(
    database: Db, choice: Chosen, filters: Filtered, analysis: str, file_name: str
) -> Response:
    """A figure or a table under its name in the report, such as accuracy.pdf or accuracy.csv."""
    content = await for_analyses.run(
        jobs.analysis.file, database, choice.source, filters, analysis, file_name
    )
    return Response(content, media_type=mimetypes.guess_type(file_name)[0])


@router.get("/api/studies/{name}/report.{format}", response_class=FileResponse)
async def report(
    choice: Chosen, download: Downloading, filters: Filtered, format: Literal["html", "zip"]
) -> Response:
    """The page alone, or a zip that adds results.json and every figure with its table."""
    return await download.make(
        jobs.reporting.report_file,
        "report",
        source=choice.source,
        filters=filters,
        page_only=format == "html",
    )
