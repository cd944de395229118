from dataclasses import dataclass, field

from rollouts.formats.record import Problem, Record

MAX_LISTED = 1000


@dataclass
class Report:
    """What a reading found. Lists are cut at `MAX_LISTED`, so that a file of bad rows cannot fill the memory."""

    formats: list[str] = field(default_factory=list)
    rollouts: int = 0
    scored: int = 0
    reward_sum: float = 0.0
    tool_calls: int = 0
    seen_steps: set[int] = field(default_factory=set)
    reward_rules: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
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

    def count(self, record: Record) -> None:
        self.rollouts += 1
        self.tool_calls += sum(len(message.tool_calls) for message in record.transcript.messages)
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

    def warn(self, warning: str) -> None:
        _add_once(self.warnings, warning)


def _add_once(sentences: list[str], sentence: str) -> None:
    sentence = storable(sentence)
    if sentence not in sentences and len(sentences) < 50:
        sentences.append(sentence)


def storable(text: str) -> str:
    """PostgreSQL's text holds neither NUL nor half a surrogate pair, so they are spelled out."""
    if not text.isascii():
        text = text.encode(errors="backslashreplace").decode()
    return text.replace("\0", "\\x00")
