from django.dispatch import Signal

# With `signed`, a Report or an Addendum, inside its transaction and its clinic's scope
report_signed = Signal()
