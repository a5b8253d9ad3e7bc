from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Integer,
    LargeBinary,
    Table,
    Text,
    UniqueConstraint,
)

from app.database.schema import Timestamp, metadata, now

pictures = Table(
    "pictures",
    metadata,
    Column("sha256", Text, primary_key=True),
    Column("width", Integer, nullable=False),  # upright, like every box
    Column("height", Integer, nullable=False),
    Column("phash", Text, nullable=False),
)

# In the database, so that a worker on another machine needs nothing else to reach them.
picture_files = Table(
    "picture_files",
    metadata,
    Column("sha256", ForeignKey("pictures.sha256"), primary_key=True),
    Column("content", LargeBinary, nullable=False),
)

stimulus_sets = Table(
    "stimulus_sets",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, unique=True),  # none until its import has finished
    Column("origin", JSON, nullable=False),  # source, seed, and skipped items by reason
    Column("created_at", Timestamp, nullable=False, default=now),
)

# Once a study uses the set, only `dropped` changes: its plans point at these rows.
stimuli = Table(
    "stimuli",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("set_id", ForeignKey("stimulus_sets.id"), nullable=False),
    Column("name", Text, nullable=False),  # the annotation's id; `stimulus` in exports
    Column("picture", ForeignKey("pictures.sha256"), nullable=False, index=True),
    Column("file_name", Text, nullable=False),
    Column("coco_id", Integer),  # only for photographs of MS-COCO itself
    # A whole scene, for expectation studies, has no category and no box.
    Column("category", Text),
    Column("box_x", Double),
    Column("box_y", Double),
    Column("box_width", Double),
    Column("box_height", Double),
    Column("others", JSON, nullable=False),  # the other annotated objects, counted by category
    Column("credit", Text),
    Column("dropped", Boolean, nullable=False, default=False),
    Column("attributes", JSON, nullable=False, server_default="{}"),  # text, by name
    UniqueConstraint("set_id", "name"),
)
