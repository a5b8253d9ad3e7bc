"""The API's reference page, made from the OpenAPI document so that it needs no CDN."""

from collections import defaultdict

from fastapi import APIRouter, Request, Response

from app.accounts.guards import Staff
from app.web.dependencies import public_url
from app.web.pages import page

router = APIRouter(include_in_schema=False)


@router.get("/api/docs")
def api_reference(request: Request, user: Staff) -> Response:
    document = request.app.openapi()
    by_tag = defaultdict(list)
    for route, methods in document["paths"].items():
        for method, operation in methods.items():
            by_tag[operation.get("tags", ["other"])[0]].append((method.upper(), route, operation))
    return page(
        request,
        "api.html",
        groups=sorted(by_tag.items()),
        schemas=document["components"]["schemas"],
        address=public_url(request),
    )
