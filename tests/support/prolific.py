"""A local stand-in for Prolific that follows its published contract, faults included."""

import asyncio
import re
import secrets
from collections import Counter, defaultdict
from decimal import Decimal
from urllib.parse import parse_qsl, urlsplit

from fastapi import APIRouter, Depends, FastAPI, Header, HTTPException, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse

TOKEN = "mock-prolific-token"
FEE = Decimal(1) / 3
REQUIRED = (
    "name",
    "description",
    "external_study_url",
    "prolific_id_option",
    "total_available_places",
    "estimated_completion_time",
    "reward",
    "completion_codes",
)
TAGS = {"b", "i", "em", "strong", "s", "u", "h1", "h2", "ol", "ul", "li", "p"}
MOVES = {
    ("UNPUBLISHED", "PUBLISH"): "ACTIVE",
    ("ACTIVE", "PAUSE"): "PAUSED",
    ("PAUSED", "START"): "ACTIVE",
    ("ACTIVE", "STOP"): "AWAITING REVIEW",
    ("PAUSED", "STOP"): "AWAITING REVIEW",
}


def new_id():
    return secrets.token_hex(12)


def with_fees(cents):
    return cents + round(cents * FEE)


class MockProlific:
    """`fail("pay", 502, after=True)` makes the next call of that route act and then fail."""

    def __init__(self):
        self.studies, self.submissions, self.bulks = {}, {}, {}
        self.workspaces = {"Lab": ["Scenes"]}  # titles, which serve as ids too
        self.calls = Counter()  # by route
        self.approvals = Counter()  # by submission
        self.approvable = {"AWAITING REVIEW", "APPROVED"}
        self.down = False
        self.always_links_onward = False
        self._faults = defaultdict(list)
        self.app = self._build()

    def fail(self, route, status=502, *, after=False, seconds=0):
        self._faults[route].append((status, after, seconds))

    @property
    def study(self):
        [only] = self.studies.values()
        return only

    def accept(self, study=None, participant=None):
        """Somebody takes a place. Returns their submission, with the `url` that they open."""
        study = study or self.study
        ids = {
            "PROLIFIC_PID": participant or new_id(),
            "STUDY_ID": study["id"],
            "SESSION_ID": new_id(),
        }
        url = study["external_study_url"]
        for name, value in ids.items():
            url = url.replace("{{%" + name + "%}}", value)
        submission = self.submissions[ids["SESSION_ID"]] = {
            "id": ids["SESSION_ID"],
            "participant": ids["PROLIFIC_PID"],
            "study_id": study["id"],
            "parent_study_id": None,
            "status": "ACTIVE",
            "entered_code": None,
            "bonus_payments": [],
            "url": url,
            "parameters": dict(parse_qsl(urlsplit(url).query)),
        }
        return submission

    def enter_code(self, submission, code):
        submission.update(status="AWAITING REVIEW", entered_code=code)

    def give_up(self, submission, status="RETURNED"):
        """That pauses a full study."""
        submission["status"], study = status, self.studies[submission["study_id"]]
        if study["status"] == "AWAITING REVIEW":
            study["status"] = "PAUSED"

    def _build(self):
        app = FastAPI()
        api = APIRouter(prefix="/api/v1", dependencies=[Depends(self._gate, scope="function")])
        for name, method, path, status in [
            ("list_workspaces", "GET", "/workspaces/", 200),
            ("list_projects", "GET", "/workspaces/{id}/projects/", 200),
            ("list_studies", "GET", "/studies/", 200),
            ("create", "POST", "/studies/", 201),
            ("get_study", "GET", "/studies/{id}/", 200),
            ("update", "PATCH", "/studies/{id}/", 200),
            ("move", "POST", "/studies/{id}/transition/", 200),
            ("cost", "POST", "/study-cost-calculator/", 200),
            ("list_submissions", "GET", "/submissions/", 200),
            ("set_up", "POST", "/submissions/bonus-payments/", 201),
            ("get_submission", "GET", "/submissions/{id}/", 200),
            ("approve", "POST", "/submissions/{id}/transition/", 200),
            ("pay", "POST", "/bulk-bonus-payments/{id}/pay/", 202),
        ]:
            route = getattr(self, f"_{name}")
            api.add_api_route(path, route, methods=[method], status_code=status, name=name)
        app.include_router(api)
        app.get("/submissions/complete")(self._complete)

        @app.exception_handler(HTTPException)
        def error(request, fault):
            body = {
                "status": fault.status_code,
                "error_code": 0,
                "title": "",
                "detail": fault.detail,
            }
            return JSONResponse({"error": body}, fault.status_code)

        return app

    async def _gate(self, request: Request, authorization: str = Header("")):
        name = request.scope["route"].name
        self.calls[name] += 1
        if self.down:
            raise HTTPException(503)
        if authorization != f"Token {TOKEN}":
            raise HTTPException(401, "Invalid token")
        status, after, seconds = self._faults[name].pop(0) if self._faults[name] else (0, False, 0)
        if status and not after:
            raise HTTPException(status)
        yield
        await asyncio.sleep(seconds)
        if status:
            raise HTTPException(status)

    async def _complete(self, request: Request, cc: str) -> Response:
        """Prolific knows its participants by their login, here a cookie."""
        self.enter_code(self.submissions[request.cookies["submission"]], cc)
        return HTMLResponse("<h1>Submitted</h1>")

    async def _list_workspaces(self):
        return {"results": [{"id": title, "title": title} for title in self.workspaces]}

    async def _list_projects(self, id: str):
        return {"results": [{"id": title, "title": title} for title in _find(self.workspaces, id)]}

    async def _list_studies(self, page: int = 1, page_size: int = 20):
        return self._page(list(self.studies.values()), page, page_size)

    async def _create(self, fields: dict):
        if missing := [name for name in REQUIRED if not fields.get(name)]:
            raise HTTPException(400, {name: ["This field is required."] for name in missing})
        codes = fields["completion_codes"]
        actions = [action for code in codes for action in code["actions"]]
        if len({code["code"] for code in codes}) < len(codes) or any(
            action["action"] == "REQUEST_RETURN" and not action.get("return_reason")
            for action in actions
        ):
            raise HTTPException(400, {"completion_codes": ["Invalid"]})
        study = fields | {"id": new_id(), "status": "UNPUBLISHED"}
        study["description"] = re.sub(
            r"</?(\w+)[^>]*>", lambda tag: tag[0] if tag[1] in TAGS else "", fields["description"]
        )
        self.studies[study["id"]] = study
        return study

    async def _get_study(self, id: str):
        return _find(self.studies, id)

    async def _update(self, id: str, fields: dict):
        study = _find(self.studies, id)
        if study["status"] != "UNPUBLISHED" and set(fields) != {"total_available_places"}:
            raise HTTPException(400, "The study has been published")
        study.update(fields)
        return study

    async def _move(self, id: str, fields: dict):
        study = _find(self.studies, id)
        if (study["status"], fields["action"]) not in MOVES:
            raise HTTPException(400, f"The study is {study['status']}")
        study["status"] = MOVES[study["status"], fields["action"]]
        return study

    async def _cost(self, fields: dict):
        return {"total_cost": with_fees(fields["reward"] * fields["total_available_places"])}

    async def _list_submissions(self, study: str, page: int = 1, page_size: int = 20):
        listed = [
            {
                "id": each["id"],
                "participant_id": each["participant"],
                "status": each["status"],
                "study_code": each["entered_code"],
            }
            for each in self.submissions.values()
            if study in (each["study_id"], each["parent_study_id"])
        ]
        return self._page(listed, page, page_size)

    async def _get_submission(self, id: str):
        return _find(self.submissions, id)

    async def _approve(self, id: str, fields: dict):
        submission = _find(self.submissions, id)
        if fields != {"action": "APPROVE"} or submission["status"] not in self.approvable:
            raise HTTPException(400, f"Submission {id} is {submission['status']}")
        submission["status"] = "APPROVED"
        self.approvals[id] += 1
        return submission

    async def _set_up(self, fields: dict):
        lines = [line.split(",") for line in fields["csv_bonuses"].splitlines()]
        for id_, _ in lines:
            if self.submissions.get(id_, {}).get("study_id") != fields["study_id"]:
                raise HTTPException(400, f"{id_} is not in the study")
        self.bulks[id_ := new_id()] = [(who, int(Decimal(units) * 100)) for who, units in lines]
        amount = sum(cents for _, cents in self.bulks[id_])
        return {"id": id_, "amount": amount, "total_amount": with_fees(amount)}

    async def _pay(self, id: str):
        for submission_id, cents in _find(self.bulks, id):  # again at every repeat
            self.submissions[submission_id]["bonus_payments"].append(cents)
        return "The request to pay bonuses has been made successfully."

    def _page(self, items, page, size):
        if page > 1 and (page - 1) * size >= len(items):
            raise HTTPException(404, "Invalid page.")
        onward = self.always_links_onward or page * size < len(items)
        return {
            "results": items[(page - 1) * size : page * size],
            "_links": {"next": {"href": f"?page={page + 1}" if onward else None}},
        }


def _find(things, id_):
    if id_ not in things:
        raise HTTPException(404, "Not found")
    return things[id_]
