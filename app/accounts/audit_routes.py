"""Reading the audit log."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from sqlalchemy import func, select

from app.accounts.guards import Admin
from app.records.tables.accounts import audit_log
from app.records.tables.studies import studies
from app.web.dependencies import Db
from app.web.pages import page
from app.web.paging import Pages

router = APIRouter(include_in_schema=False)

ENTRIES_A_PAGE = 100


@router.get("/audit")
def audit_page(
    request: Request,
    database: Db,
    admin: Admin,
    search: Annotated[str, Query(max_length=200)] = "",
    number: Annotated[int, Query(alias="page")] = 1,
) -> Response:
    text = audit_log.c.actor + " " + func.coalesce(studies.c.name, "") + " " + audit_log.c.action
    query = select(audit_log, studies.c.name.label("study")).outerjoin(studies)
    query = query.where(*(text.icontains(word, autoescape=True) for word in search.split()))
    with database.snapshot() as connection:
        total = connection.execute(select(func.count()).select_from(query.subquery())).scalar_one()
        pages = Pages(request.url, total, ENTRIES_A_PAGE, number)
        newest = query.order_by(audit_log.c.id.desc()).offset(pages.start).limit(ENTRIES_A_PAGE)
        entries = connection.execute(newest).all()
    return page(request, "accounts/audit.html", entries=entries, pages=pages, search=search)
