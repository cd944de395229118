"""Everyone in the drill, each at work in a thread of their own."""

from collections.abc import Callable
from functools import partial
from queue import SimpleQueue
from threading import Semaphore, Thread

from auditplatform.faults.ledger import Ledger
from auditplatform.faults.pace import Pace, Stopped
from auditplatform.faults.people import Person
from auditplatform.faults.scene import Scene

BETWEEN_BATCHES_SECONDS = 2


class Team:
    def __init__(self, scene: Scene, site: str, seed: int) -> None:
        self.scene, self.site, self.seed = scene, site, seed
        self.ledger, self.pace = Ledger(), Pace()
        self.files_wanted: SimpleQueue[str] = SimpleQueue()
        self.is_training = True
        self.signed_in: set[str] = set()
        self.door = Semaphore(2)  # A password is slow to check, and a real team does not arrive in one instant.
        self.threads: list[Thread] = []

    def start(self) -> None:
        scene = self.scene
        for auditor in scene.auditors:
            self._start(auditor.email, Person.review)
        self._start(scene.senior.email, Person.decide)
        where = str(scene.environment.public_id)
        self._start(scene.researcher.email, lambda person: person.upload(self.files_wanted, where))
        self.signed_in.add("the trainer")  # It has a token instead.
        self._start("the trainer", self._train)

    def is_ready(self) -> bool:
        return len(self.signed_in) == len(self.threads)

    def is_gone(self) -> bool:
        return not any(thread.is_alive() for thread in self.threads)

    def _train(self, trainer: Person) -> None:
        if not self.is_training:
            raise Stopped
        trainer.send_batch(self.scene.environment.slug, self.scene.token)
        self.pace.pause(BETWEEN_BATCHES_SECONDS)

    def _start(self, name: str, work: Callable[[Person], None]) -> None:
        person = Person(self.site, name, self.ledger, self.pace, self.seed)
        self.threads.append(Thread(target=person.keep_at, args=[partial(self._step, person, work)], daemon=True))
        self.threads[-1].start()

    def _step(self, person: Person, work: Callable[[Person], None]) -> None:
        if person.name not in self.signed_in:
            with self.door:
                person.sign_in(person.name, self.scene.password)
            self.signed_in.add(person.name)
        work(person)
