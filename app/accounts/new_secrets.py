"""Carries a new link or token through a redirect, so that a reload does not make another."""

from fastapi import Request, Response

from app.web.dependencies import public_url
from app.web.pages import see_other

COOKIE = "flaplab_new_secret"


def show_once(request: Request, path: str, secret: str) -> Response:
    """In a cookie, since an address would stay in the browser's history and a proxy's log."""
    response = see_other(path)
    secure = public_url(request).startswith("https:")
    response.set_cookie(COOKIE, secret, max_age=60, path=path, httponly=True, secure=secure)
    return response


def new_secret(request: Request) -> str:
    return request.cookies.get(COOKIE, "")


def forgetting_secret(request: Request, response: Response) -> Response:
    if new_secret(request):
        response.delete_cookie(COOKIE, path=request.url.path)
    return response
