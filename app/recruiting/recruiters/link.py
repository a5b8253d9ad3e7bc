"""One link for everybody."""

from collections.abc import Mapping

from app.database.connection import Database
from app.records.studies import Study
from app.recruiting.interface import Arrival, Recruiter


class PlainLink(Recruiter):
    name = "link"
    title = "A plain link"

    def identify(self, database: Database, study: Study, parameters: Mapping[str, str]) -> Arrival:
        return Arrival(self.name, parameters.get("participant") or None)
