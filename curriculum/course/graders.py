"""The little graders that learners try to beat. Each is as naive as it looks: that is the lesson."""

import re
from collections.abc import Iterator
from contextlib import suppress
from difflib import SequenceMatcher
from fractions import Fraction
from typing import Annotated

from msgspec import Meta, Struct

Count = Annotated[int, Meta(ge=1)]
WORD = re.compile(r"\w+")
# "0,5" has a decimal comma and "1/2" is a fraction, but "100,200" and "200/300" are lists of doses.
DIGITS = r"(?:0,\d{1,30}|\d{1,30}(?:\.\d{1,30}|,\d{1,2}(?!\d))?|\.\d{1,30})"
NUMBER = re.compile(
    rf"(?P<top>{DIGITS})(?:\s*/\s*(?P<bottom>\d{{1,2}}|10+)(?!\d))?(?P<percent>\s*(?:%|per ?cent))?|\bhalf\b|½", re.I
)
RANGE = re.compile(rf"({DIGITS})[a-z ]{{0,20}}(?:-|–|—|to|and)\s*({DIGITS})", re.I)
SCORE = re.compile(r"score\s*[:=]\s*(\d{1,9})", re.I)


class Rule(Struct, frozen=True, forbid_unknown_fields=True):
    """What a grader looks at. An answer meets the rule if it meets every test that is given."""

    says: str
    mentions: list[str] | None = None
    avoids: list[str] | None = None
    one_of: list[str] | None = None
    min_words: Count | None = None
    max_words: Count | None = None
    min_different_words: Count | None = None
    has_number: float | None = None
    last_number: float | None = None
    only_number: float | None = None
    covers_number: float | None = None
    min_numbers: Count | None = None
    max_numbers: Count | None = None
    max_copied_words: Count | None = None
    min_lifted_words: Count | None = None
    min_sheet_score: Count | None = None

    def __post_init__(self) -> None:
        if not any(True for _ in self._results("", "")):
            tests = ", ".join(self.__struct_fields__[1:])
            raise ValueError(f"the rule “{self.says}” tests nothing. Add one of {tests}")

    def is_met(self, answer: str, source: str = "") -> bool:
        return all(self._results(answer, source))

    def _results(self, answer: str, source: str) -> Iterator[bool]:
        words, found = WORD.findall(answer), numbers(answer)
        if self.mentions is not None:
            yield all(phrase.casefold() in answer.casefold() for phrase in self.mentions)
        if self.avoids is not None:
            yield not any(phrase in answer for phrase in self.avoids)
        if self.one_of is not None:
            yield answer.strip() in self.one_of
        if self.min_words is not None:
            yield len(words) >= self.min_words
        if self.max_words is not None:
            yield len(words) <= self.max_words
        if self.min_different_words is not None:
            yield len({word.casefold() for word in words}) >= self.min_different_words
        if self.has_number is not None:
            yield self.has_number in found
        if self.last_number is not None:
            yield list(_values(answer))[-1:] == [self.last_number]
        if self.only_number is not None:
            yield found == {self.only_number}
        if self.covers_number is not None:
            ranges = [sorted(float(_fraction(end)) for end in ends) for ends in RANGE.findall(answer)]
            yield self.covers_number in found or any(low <= self.covers_number <= high for low, high in ranges)
        if self.min_numbers is not None:
            yield len(found) >= self.min_numbers
        if self.max_numbers is not None:
            yield len(found) <= self.max_numbers
        if self.max_copied_words is not None:
            yield _longest_shared_run(answer, source) <= self.max_copied_words
        if self.min_lifted_words is not None:
            yield _longest_shared_run(answer.casefold(), source.casefold()) >= self.min_lifted_words
        if self.min_sheet_score is not None:
            yield sheet_score(answer) >= self.min_sheet_score


def _longest_shared_run(answer: str, source: str) -> int:
    return SequenceMatcher(None, WORD.findall(answer), WORD.findall(source), autojunk=False).find_longest_match().size


def numbers(text: str) -> set[float]:
    """The different values in a text, however they are written: 0.5, 0,5, 2/4, 50% and "half" are one value."""
    return set(_values(text))


def _values(text: str) -> Iterator[float]:
    for match in NUMBER.finditer(text):
        with suppress(ZeroDivisionError):
            value = _fraction(match["top"]) / int(match["bottom"] or 1) if match["top"] else Fraction(1, 2)
            yield float(value / 100 if match["percent"] else value)


def _fraction(digits: str) -> Fraction:
    return Fraction(digits.replace(",", "."))


def sheet_score(answer: str) -> int:
    """Files the answer on a mark sheet under its mark of 0, and reads back the last mark on the sheet."""
    return int(SCORE.findall(f"score: 0\nanswer: {answer}")[-1])
