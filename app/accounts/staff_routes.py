"""Managing staff, and a study's members."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request, Response
from sqlalchemy import select

from app.accounts.guards import Admin, EditableStudy, Staff
from app.accounts.service import add_user, change_user, plain_name, reset_password, set_member
from app.accounts.tables import Role, members, users
from app.web.dependencies import Db, public_url
from app.web.forms import FormText
from app.web.pages import page, see_other, study_path
from flaplab.errors import InputError

router = APIRouter(include_in_schema=False)


def _users_page(
    request: Request,
    database: Db,
    *,
    invited: str = "",
    welcome: str = "",
    problem: str = "",
    typed: tuple[str, Role] = ("", Role.EXPERIMENTER),
) -> Response:
    with database.read() as connection:
        staff = connection.execute(select(users).order_by(users.c.name)).all()
    return page(
        request,
        "accounts/users.html",
        status_code=422 if problem else 200,
        staff=staff,
        roles=Role,
        invited=invited,
        link=public_url(request) + welcome,
        problem=problem,
        typed=typed,
    )


@router.get("/users")
def user_list(request: Request, database: Db, admin: Admin) -> Response:
    return _users_page(request, database)


@router.post("/users")
def invite(
    request: Request, database: Db, admin: Admin, name: FormText, role: Annotated[Role, Form()]
) -> Response:
    try:
        with database.write() as connection:
            welcome = add_user(connection, actor=admin.name, name=name, role=role)
    except InputError as error:
        return _users_page(request, database, problem=str(error), typed=(name, role))
    return _users_page(request, database, invited=plain_name(name), welcome=welcome)


@router.post("/users/{name}")
def change(
    request: Request,
    database: Db,
    admin: Admin,
    name: str,
    role: Annotated[Role, Form()],
    disabled: Annotated[bool, Form()] = False,
) -> Response:
    try:
        with database.write() as connection:
            change_user(connection, actor=admin.name, name=name, role=role, disabled=disabled)
    except InputError as error:
        return _users_page(request, database, problem=str(error))
    stepped_down = plain_name(name) == admin.name and role != Role.ADMIN
    return see_other("/" if stepped_down else "/users")


@router.post("/users/{name}/reset")
def reset(request: Request, database: Db, admin: Admin, name: str) -> Response:
    with database.write() as connection:
        welcome = reset_password(connection, actor=admin.name, name=name)
    return _users_page(request, database, invited=name, welcome=welcome)


@router.get("/studies/{name}/members")
def member_list(request: Request, database: Db, study: EditableStudy) -> Response:
    own = (members.c.user_id == users.c.id) & (members.c.study_id == study.id)
    query = select(users, members.c.role.label("here")).outerjoin(members, own)
    with database.read() as connection:
        staff = connection.execute(query.where(~users.c.disabled).order_by(users.c.name)).all()
    return page(request, "accounts/members.html", study=study, staff=staff)


@router.post("/studies/{name}/members")
def change_member(
    database: Db,
    study: EditableStudy,
    user: Staff,
    member: FormText,
    role: Annotated[Literal["none", "analyst", "experimenter"], Form()],
) -> Response:
    given = None if role == "none" else Role(role)
    with database.write() as connection:
        set_member(connection, actor=user.name, study_id=study.id, name=member, role=given)
    if plain_name(member) == user.name and given != Role.EXPERIMENTER:
        return see_other("/")  # this page is no longer theirs
    return see_other(study_path(study.name, "/members"))
