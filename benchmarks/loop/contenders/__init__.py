"""Each module has `prepare(url, workload)`, which does all that can be done before a turn.

It returns the turn: a function that asks the question and gives the streamed answer.
"""

from collections.abc import Callable

Turn = Callable[[], str]
