"""Markup that many pages share is drawn once in each process."""

import pickle

from django import template
from django.template.base import FilterExpression, Parser, Token

register = template.Library()

MOST_KEPT = 200


class Remembered(template.Node):
    def __init__(self, nodelist: template.NodeList, inputs: list[FilterExpression]) -> None:
        self.nodelist, self.inputs = nodelist, inputs
        self.drawn: dict[bytes, str] = {}

    def render(self, context: template.Context) -> str:
        values = [one.resolve(context, ignore_failures=True) for one in self.inputs]
        if None in values:
            return self.nodelist.render(context)
        key = pickle.dumps(values)  # Unlike `repr`, it leaves out nothing that a value holds.
        if (html := self.drawn.get(key)) is None:
            if len(self.drawn) >= MOST_KEPT:
                self.drawn.clear()
            html = self.drawn[key] = self.nodelist.render(context)
        return html


@register.tag
def remember(parser: Parser, token: Token) -> Remembered:
    """`{% remember a b %}…{% endremember %}`. If an input is None, the markup is drawn afresh.

    The inputs must hold all that the markup shows, so give values and never ids. Nothing can then go stale,
    or reach someone who could not have drawn it themselves. Not for transcripts: a canary's would come sooner.
    """
    nodelist = parser.parse(["endremember"])
    parser.delete_first_token()
    return Remembered(nodelist, [parser.compile_filter(word) for word in token.split_contents()[1:]])
