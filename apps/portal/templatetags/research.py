from django import template

from apps.inference.research import research_for

register = template.Library()
register.simple_tag(research_for)
