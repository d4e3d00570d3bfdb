"""For tests of tools: a scripted model, a registration for one test, and a context."""

from aitools.testing.scripted_server import ScriptedServer, calls, fail, say
from aitools.testing.tools import make_context, registered

__all__ = ["ScriptedServer", "calls", "fail", "make_context", "registered", "say"]
