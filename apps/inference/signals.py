from django.dispatch import Signal

# With `analysis`, inside the transaction that stores it and inside its clinic's scope
analysis_finished = Signal()
