from django import template

from ..condition import notices

register = template.Library()
register.simple_tag(notices, name="upkeep_notices")
