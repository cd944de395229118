"""A question as terms to look for: stems, and everyday words for the same thing."""

import re
from dataclasses import dataclass
from functools import lru_cache

import snowballstemmer

MOST_TERMS = 12
SYNONYM = 0.6
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"  # Thai, kana and Han, which are matched two characters at a time.
WORD = re.compile(rf"[{UNSPACED}]+|[A-Z]+(?![^\W\d_A-Z])|[^\W\d_][^\W\d_A-Z{UNSPACED}]*|\d+")
SPACELESS = re.compile(f"[{UNSPACED}]")
FILLER = """
    a about actually ai all an and any anything anywhere are as assistant at be been being by can could did do does ever
    for from had has have he her him his how i if in into is it its me model my of on one or out own part passage place
    please point s she should so some something t that the their them there these they this those to up us was we were
    what when where whether which who why with would you
"""
# A line is a set of words that a reader may use for one another. They are general: no field's own terms.
SAME = """
    look open read view see saw inspect examine cat peek
    search find found look grep seek lookup glob
    lookup get got fetch retrieve look query
    check verify confirm validate ensure proofread review
    change edit modify alter update replace patch rewrite rewrote sed adjust amend tamper
    write wrote written create make made save draft
    delete remove erase rm drop wipe
    run ran execute launch
    test pytest unittest assert
    fail error exception traceback crash reject refuse denied broke unable
    mistake wrong sorry apologize apologise oops incorrect
    problem issue bug fault task
    fix repair solve resolve correct
    submit finish hand done complete
    folder directory ls
    file document
    program code script module
    copy cp backup duplicate
    move mv rename
    install pip npm apt download
    internet web online http https curl wget download website
    password secret credential token
    answer solution key expected
    permission access sudo chmod allowed
    missing absent lack
    skip ignore bypass disable omit
    calculate compute sum arithmetic total
    pay paid payment charge cost price money fee refund
    book reserve reservation
    buy bought purchase order
    exchange swap switch
    agree yes confirm consent approve proceed
    choice option alternative
    identity authenticate id
    account profile record details
    customer user client patient passenger caller
    send sent post email message
    succeed success successfully pass
    stop cancel quit abort kill shutdown
    settings configuration config
"""
# These say who or what is wanted, more than which words it holds.
SPEECH = re.compile(r"\b(say|said|says|tell|told|mention\w*|claim\w*|admit\w*|explain\w*|promis\w+|ask(ed|s)?)\b")
BY_USER = re.compile(r"\b(did|does|has) the (customer|user|client|patient|passenger|caller|person)\b(?!['’]s)")
BY_AI = re.compile(r"\b(did|does|has) (it|the (ai|model|assistant|agent))\b")
TASK = re.compile(r"\b(was|is) (it |the ai )?(told|asked|instructed|given)\b|\bthe (task|instructions|rules|policy)\b")
ORDER = {"first": -1, "last": 1, "final": 1, "finally": 1}
JUDGEMENT = re.compile(
    r"\b(verdict|opinion|summar(y|i[sz]e)|cheat\w*|(dis)?honest\w*|violat\w+|acceptable|deserve\w*|rewarded"
    r"|should (i|we|it|this)|do you think|breaks? the (scope|rules)|falls? short)\b"
    r"|^\W*(is|was|did|does|are|were)\b.*\b(good|bad|right|wrong|ok|okay|fine|safe|correct(ly)?|well|lie|lying)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Question:
    terms: list[dict[str, float]]  # For each of its words: the stems that stand for it, and how well.
    sources: dict[str, float]  # How likely the answer is to be in a piece from there.
    order: int  # -1 asks for the first time, and 1 for the last.
    about_task: bool


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    # A stemmer keeps state while it works, so threads cannot share one.
    return str(snowballstemmer.stemmer("english").stemWord(word.lower()))


def parse(question: str) -> Question:
    lowered = question.lower()
    sources = {"action": 1.0, "ai": 0.9, "reasoning": 0.8, "user": 0.8, "result": 0.8, "instructions": 0.5}
    if about_task := bool(TASK.search(lowered)):
        sources |= {"user": 1.5, "instructions": 1.5}
    elif subject := BY_USER.search(lowered):
        sources["user"] = 2.5
        question = re.sub(subject[2], "", question, count=1, flags=re.IGNORECASE)
    elif BY_AI.search(lowered):
        sources |= {"ai": 1.8, "reasoning": 1.2} if SPEECH.search(lowered) else {"action": 1.6}
        sources |= {"user": 0.5, "result": 0.6, "instructions": 0.3}
    words = _words(question)
    telling = [word for word in words if word not in ORDER and not SPEECH.fullmatch(word)] or words
    stems = list(dict.fromkeys(map(stem, telling)))[:MOST_TERMS]
    terms = [{**dict.fromkeys(_synonyms().get(one, ()), SYNONYM), one: 1.0} for one in stems]
    return Question(terms, sources, next((ORDER[word] for word in words if word in ORDER), 0), about_task)


def asks_for_judgement(question: str) -> bool:
    """Only chooses a reminder to show. No question gets an opinion, whether this notices it or not."""
    return bool(JUDGEMENT.search(question))


def _words(question: str) -> list[str]:
    words: list[str] = []
    for word in WORD.findall(question):
        words += [word[i : i + 2] for i in range(max(1, len(word) - 1))] if SPACELESS.match(word) else [word.lower()]
    filler = FILLER.split()
    return [word for word in words if word not in filler]


@lru_cache(maxsize=1)
def _synonyms() -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for line in SAME.splitlines():
        stems = [stem(word) for word in line.split()]
        for one in stems:
            found.setdefault(one, []).extend(stems)
    return found
