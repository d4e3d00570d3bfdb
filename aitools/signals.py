from django.dispatch import Signal

# Receivers return a Tool class, or several.
register_tools = Signal()

# The lifecycle signals are sent after commit, with `call` or `run`. A receiver that raises is
# logged and changes nothing.
call_waiting = Signal()
call_finished = Signal()
run_started = Signal()
run_finished = Signal()
