from lifecycle.exchange.document import refusal
from lifecycle.exchange.yamltext import Parsed


def base_number(document: Parsed, section: str, newest: int) -> int:
    """The version that a section was written against. Without it, an old file could not be told from an edit."""
    number: int | None = document.data[section].get("version", 1 if newest == 1 else None)
    if number is None or number > newest:
        cause = "This does not say which version it changes" if number is None else f"There is no version {number} here"
        advice = f"Export it again, or write “version: {newest}” to replace the current {section}."
        raise refusal(document, (section, "version"), f"{cause}. {advice}")
    return number
