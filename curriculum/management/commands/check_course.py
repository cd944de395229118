from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from curriculum.course.folders import content_folders
from curriculum.course.reading import read_folder
from curriculum.exam.bank import problems_in


class Command(BaseCommand):
    help = "Checks a folder of course material, and names the file and cause of each problem."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("folder", nargs="?", type=Path, help="By default, the folders that the site uses.")

    def handle(self, *args: Any, folder: Path | None, **options: Any) -> None:
        problems = []
        for each in [folder] if folder else content_folders():
            shelf = read_folder(each)
            problems += shelf.problems + problems_in(each)
            if not shelf.problems and not any((each / name).is_dir() for name in ("lessons", "practice", "exam")):
                problems.append(f"{each}: it holds no folder called lessons, practice or exam.")
            for lesson in shelf.lessons:
                self.stdout.write(f"{lesson.key}: {lesson.minutes} min, for {lesson.heading.domain or 'everyone'}")
            self.stdout.write(f"{each}: about {sum(lesson.minutes for lesson in shelf.lessons)} minutes of lessons.")
        if problems:
            raise CommandError("\n".join(["Some of the course cannot be read.", *problems]))
