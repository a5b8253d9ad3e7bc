"""Which studies depend on a set."""

from sqlalchemy import ColumnElement, Connection, select

from app.records.tables.expectations import expectation_runs
from app.records.tables.studies import plans, studies, versions


def studies_using(
    connection: Connection, set_name: str, *conditions: ColumnElement[bool]
) -> list[str]:
    """By any version, a draft's too, or by a run of an expectation model."""
    names = select(studies.c.name).select_from(studies).where(*conditions)
    designs = connection.execute(names.add_columns(versions.c.design).join(versions))
    by_design = {
        name
        for name, design in designs
        if set_name in (design["stimuli"], design.get("practice", {}).get("stimuli"))
    }
    by_run = names.join(plans).join(expectation_runs).filter_by(stimuli=set_name)
    return sorted(by_design.union(connection.scalars(by_run)))
