"""What a trial shows: a photograph and, for most tasks, one boxed object in it."""

from dataclasses import dataclass, field

from flaplab.geometry import Box


@dataclass(frozen=True, slots=True)
class Stimulus:
    id: int
    name: str
    picture: str
    size: tuple[int, int]
    phash: str
    file_name: str
    coco_id: int | None
    category: str | None
    box: Box | None
    others: dict[str, int]
    credit: str | None
    dropped: bool = False
    attributes: dict[str, str] = field(default_factory=dict)  # whatever else its file said of it
