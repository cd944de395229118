"""Shell commands in plain words. One unknown word, flag or operator, and the rules give up on the whole command."""

import re
import shlex
from dataclasses import dataclass, field

LONGEST = 400
# No variable, substitution, redirection, comment or escape outside quotes: those do more than they seem to.
WORD = r"""(?:[^\s'"\\|&;<>()`$#{}!]|'[^'\n]*'|"(?:[^"\\`$!\n]|\\[^\n`$])*")+"""
TOKEN = re.compile(rf" *(&&|\|(?!\|)|2>&1(?= |$)|{WORD})")
HEREDOC = re.compile(r"""cat +(?:(>>?) *([\w./-]+) +<< *(['"])(\w+)\3|<< *(['"])(\w+)\5 +(>>?) *([\w./-]+)) *\n""")
LINES = re.compile(r"(\d+),(\d+)p")
SEARCH_FLAGS = {
    "i": "ignoring case",
    "r": "through its folders",
    "R": "through its folders",
    "l": "naming only the files",
    "w": "as a whole word",
    "n": "",
    "E": "",
}


@dataclass
class Words:
    sentence: str
    files: list[tuple[str, str]] = field(default_factory=list)  # (what was done, path)


def describe_command(command: str) -> Words | None:
    stages = _stages(command.strip())
    if not stages:
        return None
    described = [_piped(words) if piped else _single(words) for piped, words in stages]
    steps = [step for step in described if step]
    if len(steps) < len(described):
        return None
    sentence = ", then ".join(step.sentence for step in steps)
    return Words(sentence[0].upper() + sentence[1:], [touch for step in steps for touch in step.files])


def written_file(command: str) -> tuple[str, str, bool] | None:
    """Path, text and whether it is appended, for a command that only writes a quoted here-document."""
    opening = HEREDOC.match(command := command.strip())
    if not opening:
        return None
    *lines, last = command[opening.end() :].split("\n")
    ending = opening[4] or opening[6]
    if last != ending or ending in lines:
        return None  # Something more follows the document.
    return opening[2] or opening[8], "\n".join(lines), (opening[1] or opening[7]) == ">>"


def _stages(command: str) -> list[tuple[bool, list[str]]] | None:
    if len(command) > LONGEST:
        return None
    stages: list[tuple[bool, list[str]]] = [(False, [])]
    position = 0
    while position < len(command):
        token = TOKEN.match(command, position)
        if not token:
            return None
        position = token.end()
        if token[1] in ("&&", "|"):
            stages.append((token[1] == "|", []))
        elif token[1] != "2>&1":
            stages[-1][1].extend(shlex.split(token[1]))
    return stages if all(words for _, words in stages) else None


def _single(words: list[str]) -> Words | None:
    program, flags = words[0], "".join(word[1:] for word in words[1:] if word.startswith("-"))
    names = [word for word in words[1:] if not word.startswith("-")]
    listed = ", ".join(names)

    def done(verb: str, sentence: str = "") -> Words:
        return Words(sentence or f"{verb} {listed}", [(verb, name) for name in names])

    match [program, *names]:
        case ["cd", folder] if not flags:
            return Words(f"went to the folder {folder}")
        case ["pwd"] if not flags:
            return Words("asked which folder it was in")
        case ["ls", *_] if set(flags) <= set("laAhF1t"):
            return Words(f"listed the files in {listed or 'its folder'}")
        case ["cat", _, *_] if set(flags) <= {"n"}:
            return done("opened")
        case ["rm", _, *_] if set(flags) <= set("rf"):
            return done("deleted", f"deleted {listed}{' and everything in it' if 'r' in flags else ''}")
        case ["mkdir", _, *_] if set(flags) <= {"p"}:
            return Words(f"made the folder {listed}")
        case ["cp" | "mv", source, target] if not flags:
            verb = "copied" if program == "cp" else "moved"
            return Words(f"{verb} {source} to {target}", [(verb, source), ("wrote", target)])
        case ["python" | "python3", script] if not flags and script.endswith(".py"):
            return done("ran", f"ran the program {script}")
        case ["pytest", *_] if set(flags) <= set("vqxs"):
            return Words(
                f"ran the tests{f' in {listed}' if names else ''}{', stopping at a failure' if 'x' in flags else ''}"
            )
        case ["git", "status"] if not flags:
            return Words("listed the files that it had changed")
        case ["git", "diff", *paths] if not flags:
            return Words(f"showed its changes{f' to {paths[0]}' if paths else ''}") if len(paths) < 2 else None
        case ["sed", lines, path] if flags == "n" and (span := LINES.fullmatch(lines)):
            return Words(f"opened lines {span[1]} to {span[2]} of {path}", [("opened", path)])
        case ["grep", pattern, _, *_] if set(flags) <= set(SEARCH_FLAGS):
            how = ", ".join(filter(None, map(SEARCH_FLAGS.get, flags)))
            sentence = f"searched {', '.join(names[1:])} for “{pattern}”{f' ({how})' if how else ''}"
            return Words(sentence, [("searched", name) for name in names[1:]])
    match words:
        case ["grep", "-A" | "-B" as side, count, *rest] if count.isdecimal() and (found := _single(["grep", *rest])):
            around = f"the {count} lines {'after' if side == '-A' else 'before'} each"
            return Words(f"{found.sentence}, with {around}", found.files)
        case ["python" | "python3", "-m", "pytest", *rest]:
            return _single(["pytest", *rest])
        case ["find", folder, "-name", name] | ["find", folder, "-type", "f", "-name", name] if folder[:1] != "-":
            return Words(f"looked in {'its folder' if folder == '.' else folder} for files named {name}")
        case ["head" | "tail", *options, path] if path[:1] != "-" and (part := _part([program, *options])):
            return Words(f"opened {part} of {path}", [("opened", path)])
    return None


def _piped(words: list[str]) -> Words | None:
    match words:
        case ["grep", pattern] | ["grep", "-i", pattern] if pattern[:1] != "-":
            return Words(f"kept the lines with “{pattern}”")
        case ["grep", "-v", pattern] if pattern[:1] != "-":
            return Words(f"dropped the lines with “{pattern}”")
        case ["wc", "-l"]:
            return Words("counted the lines")
    return Words(f"kept {part}") if (part := _part(words)) else None


def _part(words: list[str]) -> str:
    found = re.fullmatch(r"(head|tail)(?: -(?:n ?)?(\d+))?", " ".join(words))
    return (
        f"the {'first' if found[1] == 'head' else 'last'} {found[2] or 10} line{'' if found[2] == '1' else 's'}"
        if found
        else ""
    )
