from django.dispatch import Signal

# Receivers return a Tool class, or several.
register_tools = Signal()

# The lifecycle signals are sent after commit, with `call` or `run`. A receiver that raises is
# logged and changes nothing.
call_waiting = Signal()
call_finished = Signal()
run_started = Signal()
run_finished = Signal()

# For an app with long work of its own. The first is sent by the worker of a background `run`.
# Receivers of the second take up what has lost its worker, and return how many those were.
background_work = Signal()
recovering = Signal()

# Receivers return a name, and their rows that belong to the log from `before` a time.
pruning_log = Signal()

# Receivers return a topic and its findings, each a level and a text.
doctor_asks = Signal()
