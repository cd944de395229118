"""Who may reach each URL, one module a subject.

`RULES` maps a URL's name to (what its argument names, who may reach it). All others get the same 404 as for a missing
page. A module whose URLs need rows of their own makes them in `arguments(scene)`, and returns their ids by name.
"""

from importlib import import_module
from pkgutil import iter_modules

SUBJECTS = [import_module(f"{__name__}.{found.name}") for found in iter_modules(__path__) if found.name != "roles"]
RULES = {name: rule for subject in SUBJECTS for name, rule in subject.RULES.items()}
