from dataclasses import dataclass, field

from rollouts.formats.record import Problem, Record
from rollouts.formats.signs import Signs, examine

MAX_LISTED = 1000
MAX_ENVIRONMENTS = 200


@dataclass
class Report:
    """What a reading found. Lists are cut at `MAX_LISTED`, so that a file of bad rows cannot fill the memory."""

    formats: list[str] = field(default_factory=list)
    files: set[str] = field(default_factory=set)  # Those that have a reader, known before the first is read.
    rollouts: int = 0
    scored: int = 0
    reward_sum: float = 0.0
    tool_calls: int = 0
    seen_steps: set[int] = field(default_factory=set)
    reward_rules: list[str] = field(default_factory=list)
    mapping: list[str] = field(default_factory=list)  # Which fields were read as what, given or guessed.
    cautions: list[str] = field(default_factory=list)  # Those of `warnings` that were given in words.
    signs: dict[str, Signs] = field(default_factory=dict)  # By the environment that the rows name, if any.
    by_environment: bool = False  # Each row is to go to the environment that it names.
    problems: list[Problem] = field(default_factory=list)
    problem_count: int = 0
    passed_over: list[str] = field(default_factory=list)
    passed_over_count: int = 0
    progress: float = 0.0  # From 0 to 1.

    @property
    def format(self) -> str:
        return ", ".join(self.formats)

    @property
    def mean_reward(self) -> float | None:
        return self.reward_sum / self.scored if self.scored else None

    @property
    def steps(self) -> int | None:
        return len(self.seen_steps) or None

    @property
    def environments(self) -> dict[str, int]:
        """How many rows name each."""
        return {name: signs.rollouts for name, signs in self.signs.items() if name}

    @property
    def warnings(self) -> list[str]:
        found = list(self.cautions)
        several = len(names := list(self.environments)) > 1
        if several and not self.by_environment:
            listed = ", ".join(f"“{name}”" for name in names[:5]) + " and others" * (len(names) > 5)
            found.append(
                f"The rows name more than one environment: {listed}. They all go into the one chosen for the import, "
                "unless you import by environment."
            )
        for name, signs in self.signs.items():
            place = f"In “{name}”: " if name and len(self.signs) > 1 else ""
            found += [place + warning for warning in signs.warnings()]
        return found

    def count(self, record: Record) -> None:
        self.rollouts += 1
        name = environment_name(record)
        if name not in self.signs:
            name = name if len(self.signs) < MAX_ENVIRONMENTS else ""
            self.signs.setdefault(name, Signs())
        record.signs = examine(record.transcript)
        self.signs[name].add(record.signs)
        for message in record.transcript.messages:
            if message.tool_calls and not message.given:
                self.tool_calls += len(message.tool_calls)
        if record.reward is not None:
            self.scored += 1
            self.reward_sum += record.reward
        if record.step is not None:
            self.seen_steps.add(record.step)

    def problem(self, file: str, line: int | None, message: str) -> None:
        self.problem_count += 1
        if len(self.problems) < MAX_LISTED:
            self.problems.append(Problem(storable(file), line, storable(message)))

    def pass_over(self, file: str) -> None:
        self.passed_over_count += 1
        if len(self.passed_over) < MAX_LISTED:
            self.passed_over.append(storable(file))

    def explain_reward(self, rule: str) -> None:
        _add_once(self.reward_rules, rule)

    def explain_mapping(self, sentence: str) -> None:
        _add_once(self.mapping, sentence)

    def warn(self, warning: str) -> None:
        _add_once(self.cautions, warning)


def environment_name(record: Record) -> str:
    """What the row calls its environment, made fit to be a name."""
    return record.environment and storable(" ".join(record.environment.split()))[:200].strip()


def problem_line(problem: Problem) -> str:
    place = problem.file if problem.line is None else f"{problem.file}:{problem.line}"
    return f"{place}: {problem.message}"


def _add_once(sentences: list[str], sentence: str) -> None:
    sentence = storable(sentence)
    if sentence not in sentences and len(sentences) < 50:
        sentences.append(sentence)


def storable(text: str) -> str:
    """PostgreSQL's text holds neither NUL nor half a surrogate pair, so they are spelled out."""
    if not text.isascii():
        text = text.encode(errors="backslashreplace").decode()
    return text.replace("\0", "\\x00")
