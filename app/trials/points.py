"""Where participants looked: their clicks, or their eye fixations."""

from sqlalchemy import Select, select

from app.records.plans import Plan
from app.records.tables.fixations import fixations
from app.records.tables.participation import actions, trials

_COLUMNS = ("index", "x", "y", "time_ms", "duration_ms")


def points_query(plan: Plan) -> Select:
    """Selects `trial` and each point's columns, joined to `trials`."""
    source = actions if plan.has_clicks else fixations
    columns = (source.c[name] for name in _COLUMNS if name in source.c)
    query = select(source.c.trial_id.label("trial"), *columns)
    return query.select_from(trials.join(source, source.c.trial_id == trials.c.id))
