"""What an import is told, and what it tells."""

from typing import Literal

from pydantic import BaseModel, Field, computed_field

from flaplab.errors import InputError
from flaplab.fixations import Placement, RecordedTrial


class Options(BaseModel):
    picture: str = Field("", description="Left,top,width,height on the screen, in pixels")
    onset: str = Field(
        "",
        description="When the picture appeared in the report's time: milliseconds, or the trial "
        "variable that holds them",
    )
    stimulus: str = Field("", description="The trial variable that names the stimulus")
    exposure: str = Field("", description="The trial variable with the exposure in milliseconds")
    answer: str = Field("", description="The trial variable with the answer")
    sessions: list[str] = Field([], description="LABEL=ASSIGNMENT, for sessions run in Flaplab")
    encoding: str = Field("", description="Of a report that is not Unicode: windows-1252, say")
    mode: Literal["live", "pilot"] = "live"
    replace: bool = Field(False, description="Erase other trials imported under the same label")
    check: bool = Field(False, description="Say what would be imported, and store nothing")

    @property
    def named_columns(self) -> dict[str, str]:
        named = {"stimulus": self.stimulus, "exposure_ms": self.exposure, "answer": self.answer}
        named["onset_ms"] = self.onset if self._constant_onset is None else ""
        return {variable: column.strip() for variable, column in named.items() if column.strip()}

    @property
    def placement(self) -> Placement | None:
        return Placement.parse(self.picture) if self.picture.strip() else None

    @property
    def assignments(self) -> dict[str, int]:
        """By session label."""
        found = {}
        for pair in " ".join(self.sessions).replace(",", " ").split():
            label, _, number = pair.rpartition("=")
            if not (label and number.isdecimal() and len(number) < 10):
                raise InputError(f"A session is LABEL=ASSIGNMENT, like p01=17, not {pair[:60]!r}.")
            found[label] = int(number)
        return found

    def onset_of(self, trial: RecordedTrial) -> float:
        onset = self._constant_onset
        if onset is None and (onset := trial.value("onset_ms")) is None:
            raise trial.row.error(
                "nothing says when the picture appeared. Give the onset: milliseconds into the "
                "report's trial, 0 if its times count from the picture, or a trial variable."
            )
        return onset

    @property
    def _constant_onset(self) -> float | None:
        text = self.onset.strip()
        return float(text) if text.removeprefix("-").replace(".", "", 1).isdecimal() else None


class SessionOutcome(BaseModel):
    label: str
    assignment: int | None = Field(description="None for one that a check would make")
    run_elsewhere: bool
    trials: int = 0
    fixations: int = Field(0, description="On the picture while it showed")
    outside: int = Field(0, description="Off the picture while it showed")
    notes: dict[str, int] = Field({}, description="Trials, counted by what was odd about them")


class Outcome(BaseModel):
    stored: bool
    variables: dict[str, str] = Field(description="The column that each was read from")
    sessions: list[SessionOutcome]

    @computed_field(description="The same in words")  # type: ignore[prop-decorator]
    @property
    def lines(self) -> list[str]:
        lines = ["Imported." if self.stored else "Checked. Nothing is stored yet."]
        if used := [f"{name} from {column}" for name, column in self.variables.items()]:
            lines.append(f"Read {', '.join(used)}.")
        for each in self.sessions:
            whose = f"assignment {each.assignment}" if each.assignment else "a new assignment"
            lines.append(
                f"{each.label}, {whose}: {each.trials:,} trials, {each.fixations:,} fixations on "
                f"the picture, {each.outside:,} outside it."
            )
            lines += [f"  {count:,} × {note}" for note, count in each.notes.items()]
        return lines
