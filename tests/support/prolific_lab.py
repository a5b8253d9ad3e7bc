"""An experimenter with one study, and the people whom the mock Prolific sends to it."""

from sqlalchemy import select, update

from app.database.schema import now
from app.records.tables.participation import assignments
from app.records.tables.recruiting import payments
from tests.support.studies import arrive, launch


class Lab:
    def __init__(self, client, database, prolific=None, *, name="study", participants=8, **terms):
        self.client, self.database, self.prolific = client, database, prolific
        self.study = launch(
            database, name=name, participants=participants, trials=1, recruiting=terms
        )
        self.api = f"/api/studies/{name}/recruiting"

    def post(self, path, **body):
        return self.client.post(self.api + path, json=body)

    def do(self, path, **body):
        reply = self.post(path, **body)
        assert reply.is_success, reply.text
        return reply.json() if reply.content else None

    def buy(self, purchase, **wish):
        """Get a quote, confirm it, and return the order's reply."""
        total = self.do("/quotes", purchase=purchase, **wish)["total_cents"]
        return self.post("/orders", purchase=purchase, total_cents=total, **wish)

    def publish(self):
        self.do("/prolific/draft")
        assert self.buy("publish").is_success
        return self

    def arrive(self, **parameters):
        return arrive(self.client, self.database, self.study, **parameters)

    def recruit(self):
        submission = self.prolific.accept()
        person = self.arrive(**submission["parameters"])
        person.submission = submission
        return person

    def finisher(self, *, submits=True):
        person = self.recruit()
        person.code = person.play()["ending"]["hand_back"]["code"]
        if submits:
            self.prolific.enter_code(person.submission, person.code)
        return person

    def overview(self):
        return self.client.get(self.api).json()

    def standings(self, kind):
        rows = self.client.get(f"{self.api}/payments").json()
        return [row["standing"] for row in rows if row["kind"] == kind]

    def rows(self, table):
        with self.database.read() as connection:
            return connection.execute(select(table)).all()

    def change(self, person, /, **values):
        with self.database.write() as connection:
            connection.execute(update(assignments).filter_by(token=person.token).values(values))

    def withdraw(self, person):
        self.client.post(
            f"{person.api}/withdraw", headers={"X-Secret": person.secret}
        ).raise_for_status()

    def let_pass(self, time):
        """As far as the ledger can tell."""
        with self.database.write() as connection:
            connection.execute(update(payments).values(changed_at=now() - time))
            waiting = update(payments).where(payments.c.next_try_at < now() + time)
            connection.execute(waiting.values(next_try_at=now()))
