"""The parts of Prolific's API that are used here. Amounts are in cents."""

from collections.abc import Iterator, Mapping
from itertools import count
from typing import Any, Generic, TypeVar

import httpx
from pydantic import BaseModel, ValidationError

from app.recruiting.clients.transport import LostReplyError, RecruiterError, send
from app.recruiting.money import in_units
from app.settings import Settings
from flaplab.errors import ConflictError

WAIT_SECONDS = 30
PAGE_SIZE = 100
BONUSES_IN_A_BATCH = 200
TITLES_LISTED = 200

Reply = TypeVar("Reply", bound=BaseModel)


class ListedStudy(BaseModel):
    id: str
    internal_name: str | None = None


class RemoteStudy(ListedStudy):
    status: str
    external_study_url: str
    reward: float
    total_available_places: int


class ListedSubmission(BaseModel):
    id: str
    participant_id: str
    status: str


class Submission(BaseModel):
    participant: str
    study_id: str
    parent_study_id: str | None = None
    status: str
    bonus_payments: list[float] = []


class Titled(BaseModel):
    """A workspace or a project."""

    id: str
    title: str


class BulkBonus(BaseModel):
    id: str
    amount: float
    total_amount: float  # with fees and VAT


class _Page(BaseModel, Generic[Reply]):
    results: list[Reply]


class _Cost(BaseModel):
    total_cost: float


class ProlificClient:
    def __init__(self, settings: Settings, *, seconds: float | None = None) -> None:
        if settings.prolific_token is None:
            raise ConflictError("This needs Prolific's API token in FLAPLAB_PROLIFIC_TOKEN")
        self._base = settings.prolific_api_url
        self._token = settings.prolific_token
        self._seconds = seconds or WAIT_SECONDS

    def workspaces(self) -> list[Titled]:
        return self._titles("/workspaces/")

    def projects(self, workspace_id: str) -> list[Titled]:
        return self._titles(f"/workspaces/{workspace_id}/projects/")

    def studies(self) -> Iterator[ListedStudy]:
        return self._pages(ListedStudy, "/studies/")

    def study(self, study_id: str) -> RemoteStudy:
        return _read(RemoteStudy, self._call("GET", f"/studies/{study_id}/"))

    def create_study(self, fields: Mapping[str, Any]) -> RemoteStudy:
        return _read(RemoteStudy, self._call("POST", "/studies/", fields))

    def update_study(self, study_id: str, fields: Mapping[str, Any]) -> None:
        self._call("PATCH", f"/studies/{study_id}/", fields)

    def move_study(self, study_id: str, action: str) -> None:
        self._call("POST", f"/studies/{study_id}/transition/", {"action": action})

    def cost(self, *, reward: int, places: int) -> int:
        """With fees and VAT."""
        fields = {"reward": reward, "total_available_places": places}
        return round(_read(_Cost, self._call("POST", "/study-cost-calculator/", fields)).total_cost)

    def submissions(self, study_id: str) -> Iterator[ListedSubmission]:
        return self._pages(ListedSubmission, "/submissions/", study=study_id, ordering="started_at")

    def submission(self, submission_id: str) -> Submission:
        return _read(Submission, self._call("GET", f"/submissions/{submission_id}/"))

    def approve(self, submission_id: str) -> None:
        """Harmless to repeat."""
        self._call("POST", f"/submissions/{submission_id}/transition/", {"action": "APPROVE"})

    def set_up_bonuses(self, study_id: str, cents_by_submission: Mapping[str, int]) -> BulkBonus:
        """Pays nothing. Unlike Prolific's other calls, it takes pounds or dollars, not cents."""
        lines = "\n".join(f"{id_},{in_units(cents)}" for id_, cents in cents_by_submission.items())
        fields = {"study_id": study_id, "csv_bonuses": lines}
        return _read(BulkBonus, self._call("POST", "/submissions/bonus-payments/", fields))

    def pay_bonuses(self, bulk_id: str) -> None:
        """Every repeat pays again."""
        self._call("POST", f"/bulk-bonus-payments/{bulk_id}/pay/")

    def _titles(self, path: str) -> list[Titled]:
        try:
            return _read(_Page[Titled], self._call("GET", path, limit=TITLES_LISTED)).results
        except RecruiterError as error:
            if error.status == 404:  # as for any page with nothing on it
                return []
            raise

    def _pages(self, model: type[Reply], path: str, **query: str) -> Iterator[Reply]:
        # Pages are asked for by number, so the token is never sent to a URL taken from a reply.
        for number in count(1):
            try:
                reply = self._call("GET", path, **query, page=number, page_size=PAGE_SIZE)
            except RecruiterError as error:
                if error.status == 404 and number > 1:
                    return
                raise
            results = _read(_Page[model], reply).results  # type: ignore[valid-type]
            yield from results
            following = reply.json().get("_links", {}).get("next") or {}
            if not (results and following.get("href")):
                return

    def _call(self, method: str, path: str, body: Any = None, **query: Any) -> httpx.Response:
        reply = send(
            "Prolific",
            method,
            self._base + path,
            json=body,
            params=query,
            headers={"Authorization": f"Token {self._token.get_secret_value().strip()}"},
            timeout=self._seconds,
        )
        if (status := reply.status_code) == 401:
            raise RecruiterError("Prolific does not accept FLAPLAB_PROLIFIC_TOKEN", 401)
        if not reply.is_success:
            raise RecruiterError(f"Prolific refused with status {status}", status, _reason(reply))
        return reply


def _read(model: type[Reply], reply: httpx.Response) -> Reply:
    try:
        return model.model_validate_json(reply.content)
    except ValidationError:
        raise LostReplyError("Prolific's reply was not in the form that it documents") from None


def _reason(reply: httpx.Response) -> str:
    try:
        return str(reply.json()["error"]["detail"])[:500]
    except (ValueError, KeyError, TypeError):
        return ""
