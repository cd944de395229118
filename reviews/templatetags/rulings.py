from django import template

from reviews.rulings import ruled_clauses

register = template.Library()
register.filter(ruled_clauses)
