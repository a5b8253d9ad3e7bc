"""Asks before an edit moves a study to another plan, and says what that would do."""

from sqlalchemy import Connection, exists, select

from app.records.places import count_finishers
from app.records.studies import Study
from app.records.tables.participation import assignments
from app.records.tables.studies import Mode, State, plans, versions
from app.studies.changes import changed_settings, changes_between
from app.studies.freezing import deciding_fields
from flaplab.errors import ConflictError


class NewPlanError(ConflictError):
    """The edit is valid, but would set the results so far apart from those to come."""


def refuse_new_plan(connection: Connection, study: Study, edited: Study) -> None:
    """Raises `NewPlanError`, except for a draft that nobody has piloted."""
    before, after = study.version, edited.version
    in_plan = select(versions.c.id).filter_by(plan_id=before.plan_id)
    piloted = exists().where(
        assignments.c.version_id.in_(in_plan), assignments.c.mode == Mode.PILOT
    )
    if study.state == State.DRAFT and not connection.scalar(select(piloted)):
        return
    deciding = changed_settings(deciding_fields(before.design), deciding_fields(after.design))
    causes = " and ".join(change.field for change in deciding) or "the stimuli"
    own = select(plans.c.id).filter_by(study_id=study.id).order_by(plans.c.id)
    numbers = {plan_id: number for number, plan_id in enumerate(connection.scalars(own), 1)}
    move, count, later = "starts a new plan", "starts again", "the new ones"
    if connection.scalar(
        select(exists().where(versions.c.plan_id == after.plan_id, versions.c.id < after.id))
    ):
        finished = count_finishers(connection, [after.plan_id]).get(after.plan_id, 0)
        move, later = f"goes back to plan {numbers[after.plan_id]}", "those"
        count = f"carries on from the {finished:,} who finished it, and new answers join theirs"
    raise NewPlanError(
        f"This edit {move}, because it changes {causes}. The count towards "
        f"{after.design.participants:,} participants {count}. Answers under plan "
        f"{numbers[before.plan_id]} are kept, but never pooled with {later}.\n\n"
        + "\n".join(map(str, changes_between(connection, before, after)))
    )
