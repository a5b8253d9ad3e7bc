"""SONA's server-side completion URL."""

import re
from xml.etree import ElementTree

from app.recruiting.clients.transport import RecruiterError, send

WAIT_SECONDS = 20
ALREADY_GRANTED = re.compile(r"already (received credit|participated)", re.IGNORECASE)
ABOUT_THE_STUDENT = re.compile(r"invalid survey_code|not eligible|not a participant", re.IGNORECASE)


class IneligibleError(RecruiterError):
    """SONA will not credit this student, however often it is asked."""


def grant_credit(*, site: str, experiment_id: str, credit_token: str, survey_code: str) -> None:
    """Returns once the student has the credit, from this call or an earlier one."""
    reply = send(
        "SONA",
        "GET",
        f"{site}/services/SonaAPI.svc/WebstudyCredit",
        params={
            "experiment_id": experiment_id,
            "credit_token": credit_token,
            "survey_code": survey_code,
        },
        timeout=WAIT_SECONDS,
    )
    try:
        document = ElementTree.fromstring(reply.content)
    except ElementTree.ParseError:
        raise RecruiterError(f"SONA's reply, status {reply.status_code}, was not XML") from None
    errors = " ".join(
        text for each in document.iterfind(".//{*}Errors") for text in each.itertext()
    ).strip()
    if document.findtext(".//{*}credit_status") != "G" and not ALREADY_GRANTED.search(errors):
        reason = errors.replace(credit_token, "…").replace(survey_code, "…")
        refusal = IneligibleError if ABOUT_THE_STUDENT.search(errors) else RecruiterError
        raise refusal(f"SONA refused: {reason[:300] or 'it gave no reason'}", 400)
