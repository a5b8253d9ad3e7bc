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
    procedure, trials, say = design.procedure, design.trials, design.say
    screens = _opening(design, practice)
    if practice:
        heading, text = say("practice_over"), say("answers_count")
        screens.append(Notice("practice-over", practice, heading, text, say("begin")))
    if count := procedure.attention_checks:
        screens += attention_checks(
            count, design.language, practice=practice, trials=trials, seed=seed
        )
    if every := procedure.break_every:
        for number, done in enumerate(range(every, trials, every), 1):
            heading, text = say("break"), say("break_text", number=done, total=trials)
            screens.append(
                Notice(f"break-{number}", practice + done, heading, text, say("continue"))
            )
    if procedure.questionnaire:
        screens.append(Questionnaire(QUESTIONNAIRE, practice + trials, procedure.questionnaire))
    return sorted(screens, key=lambda screen: screen.before)


def _opening(design: Design, practice: int) -> list[Screen]:
    """Consent comes first, so that nothing is recorded before it."""
    procedure, instructions, say = design.procedure, design.instructions, design.say
    screens: list[Screen] = []
    if procedure.consent:
        screens.append(Consent("consent", 0, procedure.consent))
    if procedure.requirements != NO_REQUIREMENTS:
        screens.append(Equipment(EQUIPMENT, 0, procedure.requirements))
    button = say("continue" if procedure.comprehension or procedure.calibration else "start")
    screens.append(Notice("instructions", 0, design.heading, instructions, button))
    if procedure.comprehension:
        screens.append(Comprehension(COMPREHENSION, 0, procedure.comprehension, instructions))
    if procedure.calibration:
        screens.append(Calibration(CALIBRATION, 0))
    if procedure.comprehension or procedure.calibration:
        text = say("practice_first" if practice else "picture_next")
        screens.append(Notice("ready", 0, say("you_are_ready"), text, say("start")))
    return screens


def first_locked_position(screens: Iterable[Screen], trials: int) -> int:
    """The position of the first of these screens, or `trials + 1` if there are none."""
    return next((screen.before for screen in screens), trials + 1)
