"""How much there is to read in a transcript."""

import re

from rollouts.viewer.passages import Section

# People skim a tool's output, and the viewer folds a long one.
WORDS_READ_OF_A_RESULT = 200
# Thai, Japanese and Chinese put no spaces between words: two characters count as one.
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
UNSPACED_WORD = re.compile(f"[{UNSPACED}]{{1,2}}")


def words_to_read(root: Section) -> int:
    return sum(
        min(_words(passage.text), WORDS_READ_OF_A_RESULT) if passage.kind == "result" else _words(passage.text)
        for passage in root.passages()
    )


def _words(text: str) -> int:
    return len((text if text.isascii() else UNSPACED_WORD.sub(" w ", text)).split())
