"""A user's own password and API tokens."""

from fastapi import APIRouter, Request, Response
from sqlalchemy import delete, select

from app.accounts.audit import audit
from app.accounts.credentials import User, holder, issue
from app.accounts.guards import Staff
from app.accounts.new_secrets import forgetting_secret, new_secret, show_once
from app.accounts.passwords import SHORTEST_PASSWORD, check_password, set_password
from app.accounts.routes import start_session
from app.records.tables.accounts import credentials
from app.web.dependencies import Db, RowId
from app.web.forms import FormText
from app.web.pages import page, see_other
from flaplab.errors import InputError

router = APIRouter(prefix="/account", include_in_schema=False)


def _account_page(
    request: Request,
    database: Db,
    user: User,
    *,
    error: str = "",
    changed: bool = False,
) -> Response:
    query = select(credentials).filter_by(user_id=user.id, kind="api").order_by(credentials.c.id)
    with database.read() as connection:
        tokens = connection.execute(query).all()
        is_theirs = holder(connection, new_secret(request), "api") == user
    return page(
        request,
        "accounts/account.html",
        status_code=422 if error else 200,
        tokens=tokens,
        error=error,
        new_token=new_secret(request) if is_theirs else "",
        changed=changed,
        shortest=SHORTEST_PASSWORD,
    )


@router.get("")
def account(request: Request, database: Db, user: Staff, changed: bool = False) -> Response:
    return forgetting_secret(request, _account_page(request, database, user, changed=changed))


@router.post("/password")
def change_password(
    request: Request,
    database: Db,
    user: Staff,
    password: FormText,
    again: FormText,
    current: FormText = "",
) -> Response:
    try:
        if password != again:
            raise InputError("The two new passwords differ")
        if user.has_password and not check_password(database, user.name, current):
            raise InputError("The current password is wrong")
        set_password(database, user.id, password)
    except InputError as error:
        return _account_page(request, database, user, error=str(error))
    with database.write() as connection:
        audit(connection, user.name, "Chose a password")
    next_path = "/account?changed=true" if user.has_password else "/"
    return start_session(request, database, user.id, next_path)


@router.post("/tokens")
def create_token(request: Request, database: Db, user: Staff, label: FormText) -> Response:
    with database.write() as connection:
        token = issue(connection, user.id, "api", label=label)
        audit(connection, user.name, f"Made the API token “{label}”")
    return show_once(request, "/account", token)


@router.post("/tokens/{number}/revoke")
def revoke_token(database: Db, user: Staff, number: RowId) -> Response:
    own = delete(credentials).filter_by(id=number, user_id=user.id, kind="api")
    with database.write() as connection:
        for label in connection.scalars(own.returning(credentials.c.label)).all():
            audit(connection, user.name, f"Revoked the API token “{label}”")
    return see_other("/account")
