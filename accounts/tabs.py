"""Rows of tabs that stay on one line."""

from dataclasses import dataclass

# As many as fit on one line at 1280 px.
TABS_IN_ROW = 9


@dataclass(frozen=True)
class Tab:
    label: str
    url: str
    current: bool


def rows_of(groups: dict[str, list[Tab]]) -> dict[str, list[Tab]]:
    """For `site/tabs.html`. Someone with too many tabs gets the groups, and below them the open group's tabs."""
    tabs = [tab for members in groups.values() for tab in members]
    if len(tabs) <= TABS_IN_ROW:
        return {"tabs": tabs, "subtabs": []}
    opened = next((members for members in groups.values() if any(tab.current for tab in members)), [])
    heads = [
        Tab(name if members[1:] else members[0].label, members[0].url, members is opened)
        for name, members in groups.items()
    ]
    return {"tabs": heads, "subtabs": opened if opened[1:] else []}
