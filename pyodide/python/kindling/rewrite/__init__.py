"""Translates a simple Python function into the same computation in another mode.

A translation is only a proposal: callers compare it with the function on real rows before they show it.
"""

from kindling.rewrite.forms import Dialect, render
from kindling.rewrite.reader import Style, translate
from kindling.rewrite.terms import Term, Untranslatable, type_of_column

__all__ = ["Dialect", "Style", "Term", "Untranslatable", "render", "translate", "type_of_column"]
