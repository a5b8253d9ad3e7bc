"""Which screens an assignment has, and where among its trials."""

from collections.abc import Iterable

from app.design.procedure import Requirements
from app.design.study import Design
from app.participation.screens.attention import attention_checks
from app.participation.screens.calibration import CALIBRATION, Calibration
from app.participation.screens.comprehension import COMPREHENSION, Comprehension
from app.participation.screens.consent import Consent
from app.participation.screens.equipment import EQUIPMENT, Equipment
from app.participation.screens.interface import Screen
from app.participation.screens.notice import Notice
from app.participation.screens.questionnaire import QUESTIONNAIRE, Questionnaire

NO_REQUIREMENTS = Requirements()


def screens_of(design: Design, practice: int, seed: int) -> list[Screen]:
    """In the order in which they are met."""
    procedure, trials = design.procedure, design.trials
    screens = _opening(design, practice)
    if practice:
        text = "From now on your answers count."
        screens.append(Notice("practice-over", practice, "Practice is over", text, "Begin"))
    if count := procedure.attention_checks:
        screens += attention_checks(count, practice=practice, trials=trials, seed=seed)
    if every := procedure.break_every:
        for number, done in enumerate(range(every, trials, every), 1):
            text = (
                f"You have done {done} of {trials}. Rest your eyes, and go on when you are ready."
            )
            screens.append(Notice(f"break-{number}", practice + done, "Time for a break", text))
    if procedure.questionnaire:
        screens.append(Questionnaire(QUESTIONNAIRE, practice + trials, procedure.questionnaire))
    return sorted(screens, key=lambda screen: screen.before)


def _opening(design: Design, practice: int) -> list[Screen]:
    """Consent comes first, so that nothing is recorded before it."""
    procedure = design.procedure
    instructions = procedure.instructions or design.task_type.instructions(design)
    screens: list[Screen] = []
    if procedure.consent:
        screens.append(Consent("consent", 0, procedure.consent))
    if procedure.requirements != NO_REQUIREMENTS:
        screens.append(Equipment(EQUIPMENT, 0, procedure.requirements))
    button = "Continue" if procedure.comprehension or procedure.calibration else "Start"
    screens.append(Notice("instructions", 0, design.heading, instructions, button))
    if procedure.comprehension:
        screens.append(Comprehension(COMPREHENSION, 0, procedure.comprehension, instructions))
    if procedure.calibration:
        screens.append(Calibration(CALIBRATION, 0))
    if procedure.comprehension or procedure.calibration:
        text = "Practice comes first." if practice else "The first picture is next."
        screens.append(Notice("ready", 0, "You are ready", text, "Start"))
    return screens


def first_locked_position(screens: Iterable[Screen], trials: int) -> int:
    """The position of the first of these screens, or `trials + 1` if there are none."""
    return next((screen.before for screen in screens), trials + 1)
