"""YAML as lessons and case files use it."""

from typing import Any

import yaml


class _Loader(yaml.BaseLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        """PyYAML would keep the last of two equal keys, and silently drop a clause or change a verdict."""
        mapping = super().construct_mapping(node, deep)
        seen = set()
        for key, _ in node.value:
            if key.value in seen:
                raise yaml.MarkedYAMLError(problem=f"“{key.value}” is given twice", problem_mark=key.start_mark)
            seen.add(key.value)
        return mapping


def read_yaml(text: str) -> Any:
    """Every value is read as text, so that `No` and `0.50` stay as written."""
    return yaml.load(text.replace("\xa0", " "), _Loader)  # Pasted from a word processor, it would undo an indent.


def explain(error: yaml.MarkedYAMLError) -> str:
    advice = "Indent with spaces, and put quotation marks round text that holds a colon"
    return f"this is not valid YAML ({error.problem}). {advice}"
