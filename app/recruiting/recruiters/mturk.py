"""The external-question protocol of Mechanical Turk."""

from collections.abc import Mapping
from xml.sax.saxutils import escape

from sqlalchemy import Connection, Row

from app.database.connection import Database
from app.languages.words import phrase
from app.records.studies import Study
from app.records.tables.participation import Status
from app.recruiting.interface import Arrival, HandBack, Recruiter
from flaplab.errors import ConflictError, InputError

PREVIEW = "ASSIGNMENT_ID_NOT_AVAILABLE"
NAMESPACE = (
    "http://mechanicalturk.amazonaws.com/AWSMechanicalTurkDataSchemas/2006-07-14/"
    "ExternalQuestion.xsd"
)
FRAME_HEIGHT = 800


class MTurk(Recruiter):
    name = "mturk"
    title = "Mechanical Turk"

    def identify(self, database: Database, study: Study, parameters: Mapping[str, str]) -> Arrival:
        session = self.read_id(parameters, "assignmentId")
        if session == PREVIEW:
            raise InputError(phrase("mturk_preview"))
        worker, hit = self.read_id(parameters, "workerId"), self.read_id(parameters, "hitId")
        site = parameters.get("turksubmitto", "").removesuffix("/")
        if site not in [url.rstrip("/") for url in database.settings.mturk_urls.split()]:
            raise InputError(phrase("invalid_link", name="turkSubmitTo", recruiter=self.title))
        earlier = self.earlier_visit(database, study, worker)
        # Submitting the same answers for a second HIT would have them paid twice.
        if earlier and earlier.status == Status.COMPLETED and earlier.details["hit"] != hit:
            raise ConflictError(phrase("mturk_again"))
        accepted_again = earlier is not None and earlier.details["session"] != session
        return Arrival(
            self.name,
            worker,
            {"session": session, "hit": hit, "site": site},
            resumable=not accepted_again,
            overbook=True,
            renews_details=accepted_again,
        )

    def hand_back(
        self, connection: Connection, assignment: Row, details: Mapping[str, str]
    ) -> HandBack:
        if assignment.status != Status.COMPLETED or not details:
            return HandBack(message="mturk_give_back")
        return HandBack(
            code=assignment.completion_code,
            url=f"{details['site']}/mturk/externalSubmit",
            label="mturk_submit",
            # A form with nothing but the assignment's id is refused.
            form={"assignmentId": details["session"], "code": assignment.completion_code},
        )


def question_xml(study_link: str) -> str:
    return (
        f'<ExternalQuestion xmlns="{NAMESPACE}">\n'
        f"  <ExternalURL>{escape(study_link)}</ExternalURL>\n"
        f"  <FrameHeight>{FRAME_HEIGHT}</FrameHeight>\n"
        "</ExternalQuestion>"
    )
