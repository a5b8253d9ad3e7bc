"""A procedure with every screen, and ways to step through one."""

from sqlalchemy import func, select

from tests.support.studies import DISPLAY

CHECK = {"question": "What is hidden?", "options": ["A word", "An object"], "answer": "an object"}
QUESTIONS = [
    {"name": "age", "question": "Your age?", "kind": "number", "minimum": 18, "required": True},
    {"name": "hand", "question": "Your hand?", "kind": "choice", "options": ["Left", "Right"]},
    {
        "name": "effort",
        "question": "How hard was it?",
        "kind": "scale",
        "maximum": 7,
        "low_label": "Easy",
        "high_label": "Hard",
    },
    {"name": "remarks", "question": "Any remarks?"},
]
EVERYTHING = {
    "consent": "We store **your answers**. You may stop at any time.",
    "debriefing": "We study *context*.",
    "requirements": {"phone": False, "window_width": 900, "window_height": 500},
    "comprehension": [CHECK],
    "calibration": True,
    "attention_checks": 1,
    "break_every": 2,
    "questionnaire": QUESTIONS,
}


def reply(client, person, body=None):
    """To the screen that is due."""
    screen = client.get(person.api).json()["screen"]
    return client.put(f"{person.api}/screens/{screen['key']}/{screen['attempt']}", json=body or {})


def answer(client, person, position, text="dog", *, rt_ms=5000, **fields):
    """Plays a trial, with its last click after one second."""
    path = f"{person.api}/trials/{position}"
    for index in range(person.schedule.trials[position].condition.budget):
        client.put(f"{path}/actions/{index}", json={"x": 10 * index, "y": 5, "time_ms": 1000})
    sent = client.put(f"{path}/response", json=DISPLAY | {"answer": text, "rt_ms": rt_ms} | fields)
    assert sent.is_success, sent.text


def log(client, person, position, key, kind="paste", **fields):
    return client.put(f"{person.api}/trials/{position}/events/{key}", json={"kind": kind} | fields)


def withdraw(client, person):
    return client.post(f"{person.api}/withdraw", headers={"X-Secret": person.secret})


def page_of(person):
    return f"/studies/{person.schedule.design.name}/participants/{person.schedule.assignment_id}"


def count_rows(database, table):
    with database.read() as connection:
        return connection.scalar(select(func.count()).select_from(table))
