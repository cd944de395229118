from django import template
from django.http import HttpRequest

register = template.Library()


@register.simple_tag
def page_query(request: HttpRequest, parameter: str, number: int) -> str:
    """As `querystring`, which cannot take a parameter's name from a variable. Other lists keep their pages."""
    query = request.GET.copy()
    query[parameter] = str(number)
    return f"?{query.urlencode()}"
