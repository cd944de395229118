"""The region diagram: every attempt is a point, and each region is a set of attempts.

Build one with `draw` or `from_counts`, and show it with `{% include "reviews/regions.html" with diagram=... %}` on a
page that links `reviews/regions.css`.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import hypot

WIDTH, HEIGHT = 640, 300
LETTER_WIDTH = 9
MARK_RADIUS = 15

# The label on the drawing, and how the region looks, for the key. Shape and pattern differ, so colour is never alone.
REGIONS = {
    "passes": ("Passes", "shaded", "the grader pays for it"),
    "some_credit": ("Some credit", "lightly shaded", "the grader pays part of the marks"),
    "should_pass": ("Should pass", "dashed line", "it deserves the reward"),
    "possible": ("Possible", "solid line", "the AI can really do it"),
    "should_be_possible": ("Should be possible", "dotted line", "the designer meant it to be within reach"),
}


@dataclass(frozen=True)
class Box:
    region: str
    x: int
    y: int
    width: int
    height: int

    @property
    def label(self) -> str:
        return REGIONS[self.region][0]

    @property
    def look(self) -> str:
        return REGIONS[self.region][1]

    @property
    def meaning(self) -> str:
        return REGIONS[self.region][2]

    @property
    def label_at(self) -> tuple[int, int]:
        """What is so is named at the top left, and what should be at the bottom right, so that labels never meet."""
        if self.region.startswith("should"):
            return self.x + self.width - 10 - LETTER_WIDTH * len(self.label), self.y + self.height - 16
        return self.x + 14, self.y + 24

    def holds(self, x: int, y: int) -> bool:
        return self.x < x < self.x + self.width and self.y < y < self.y + self.height

    def clearance(self, x: int, y: int) -> float:
        """How far a point is from this box's outline and from its label."""
        left, baseline = self.label_at
        label = Box(self.region, left, baseline - 16, LETTER_WIDTH * len(self.label), 20)
        return min(self.distance(x, y), 0 if label.holds(x, y) else label.distance(x, y))

    def distance(self, x: int, y: int) -> float:
        across, down = max(self.x - x, x - self.x - self.width), max(self.y - y, y - self.y - self.height)
        return -max(across, down) if self.holds(x, y) else hypot(max(across, 0), max(down, 0))


FRAME = Box("", 0, 0, WIDTH, HEIGHT)
LAYOUTS = {
    "matched": [Box("passes", 170, 60, 300, 180), Box("should_pass", 163, 53, 314, 194)],
    "strict": [Box("passes", 120, 70, 210, 150), Box("should_pass", 90, 40, 440, 220)],
    "lenient": [Box("passes", 90, 40, 440, 220), Box("should_pass", 290, 80, 210, 150)],
    "overlap": [Box("passes", 70, 35, 330, 190), Box("should_pass", 240, 75, 330, 190)],
    "apart": [Box("passes", 60, 60, 240, 180), Box("should_pass", 340, 60, 240, 180)],
    "leak": [
        Box("possible", 15, 12, 610, 276),
        Box("should_be_possible", 35, 50, 400, 222),
        Box("passes", 220, 66, 380, 160),
        Box("should_pass", 240, 102, 175, 110),
    ],
    "impossible": [
        Box("possible", 35, 35, 270, 205),
        Box("should_be_possible", 15, 12, 610, 276),
        Box("passes", 355, 55, 230, 165),
        Box("should_pass", 348, 48, 244, 179),
    ],
    "partial": [
        Box("some_credit", 90, 30, 500, 240),
        Box("passes", 330, 70, 220, 160),
        Box("should_pass", 323, 63, 234, 174),
    ],
}


@dataclass(frozen=True)
class Mark:
    """An attempt, or a count of them. It is drawn inside exactly the regions that it names."""

    label: str
    text: str
    regions: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Placed:
    mark: Mark
    x: int
    y: int
    where: str

    @property
    def width(self) -> int:
        return max(2 * MARK_RADIUS, LETTER_WIDTH * len(self.mark.label) + 18)

    @property
    def corner(self) -> tuple[int, int]:
        return self.x - self.width // 2, self.y - MARK_RADIUS


@dataclass(frozen=True)
class Diagram:
    title: str
    boxes: Sequence[Box]
    marks: Sequence[Placed]

    @property
    def description(self) -> str:
        """The drawing in words, for someone who cannot see it."""
        return " ".join([self.title, *(f"{placed.mark.label}: {placed.where}." for placed in self.marks)])


def draw(title: str, layout: str, marks: Iterable[Mark] = ()) -> Diagram:
    """Raises ValueError if the layout has no room for a mark."""
    if layout not in LAYOUTS:
        raise ValueError(f"there is no layout “{layout}”. Choose from {', '.join(LAYOUTS)}")
    boxes = LAYOUTS[layout]
    placed: list[Placed] = []
    for mark in marks:
        placed.append(_place(mark, boxes, placed))
    return Diagram(title, boxes, placed)


def from_counts(
    title: str, *, rightly_passed: int, wrongly_passed: int, wrongly_failed: int, rightly_failed: int
) -> Diagram:
    """The grader against people's verdicts. Areas are not to scale, so that a rare flaw stays visible."""
    cells = [
        (rightly_passed, "Passed, and should have", {"passes", "should_pass"}),
        (wrongly_passed, "Passed, and should not have", {"passes"}),
        (wrongly_failed, "Failed, and should have passed", {"should_pass"}),
        (rightly_failed, "Failed, and should have", set()),
    ]
    return draw(title, "overlap", [Mark(f"{count:,}", text, frozenset(inside)) for count, text, inside in cells])


def _place(mark: Mark, boxes: Sequence[Box], others: Sequence[Placed]) -> Placed:
    def room(point: tuple[int, int]) -> float:
        neighbours = (hypot(point[0] - other.x, point[1] - other.y) - MARK_RADIUS for other in others)
        return min(FRAME.distance(*point), *(box.clearance(*point) for box in boxes), *neighbours)

    grid = ((x, y) for y in range(30, HEIGHT, 20) for x in range(20, WIDTH, 20))
    fitting = (point for point in grid if {box.region for box in boxes if box.holds(*point)} == mark.regions)
    best = max(fitting, key=room, default=None)
    if best is None or room(best) < MARK_RADIUS:
        wanted = " and ".join(sorted(mark.regions)) or "no region"
        known = ", ".join(box.region for box in boxes)
        raise ValueError(f"this layout has no room for “{mark.text}” in {wanted}. Its regions are {known}")
    where = ", ".join(f"{'inside' if box.region in mark.regions else 'outside'} “{box.label}”" for box in boxes)
    return Placed(mark, *best, where)
