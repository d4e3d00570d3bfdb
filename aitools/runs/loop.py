"""The loop of one agent: ask the model, make its calls, and ask again.

Each job rebuilds its place in the loop from the rows, so any process can carry a run on.
"""

from dataclasses import replace

from django.utils.translation import gettext as _

from aitools.calls import outcomes
from aitools.calls.access import may_use_agent
from aitools.calls.caller import Caller
from aitools.conf import get_settings
from aitools.exceptions import Denied, ToolError
from aitools.models import Agent, Call, Message
from aitools.models.conversations import distinct_sources
from aitools.providers import AssistantMessage
from aitools.runs.budget import Budget
from aitools.runs.ending import deny_calls_under
from aitools.runs.history import last_message, load_history, result_for_model
from aitools.runs.job import Job
from aitools.runs.model_steps import ModelSteps
from aitools.runs.prompt import Prompt, describe_situation
from aitools.runs.retrieval import fetch_context
from aitools.runs.step_calls import StepCalls


class Loop:
    def __init__(
        self,
        job: Job,
        caller: Caller,
        budget: Budget,
        parent: Call | None = None,
        superiors: tuple[Agent | None, ...] = (),
    ) -> None:
        self.job, self.caller, self.budget, self.parent = job, caller, budget, parent
        self.superiors = superiors
        context = caller.fresh_context()
        if context.agent and not may_use_agent(context.user, context.agent, context.site_id):
            raise Denied(_("You may not use the agent “%s”.") % context.agent)
        self.prompt = Prompt(context, caller.chosen)
        caller.deferred_tools = self.prompt.toolset.deferred

    def answer(self) -> str:
        """Work until the model has no more calls. Raises Waiting at a call that needs a yes."""
        job, toolset = self.job, self.prompt.toolset
        step_calls = StepCalls(job, self.caller, toolset.offers, self._delegate)
        last = last_message(job.run, self.parent)
        if last and last.role == Message.Role.USER:
            fetch_context(last, toolset.offers.values(), job, self.caller)
        elif last and not last.requests:
            return last.text
        elif last:
            step_calls.finish(last, known=list(last.calls.all()))
        provider = self.prompt.provider
        history = load_history(job.run, self.parent, provider.context_tokens)
        toolset.load_found_in(history)
        model_steps = ModelSteps(job, self.caller, self.prompt, self.parent)
        depth = len(self.superiors)
        while True:
            job.require_alive()
            self.budget.require_step(self.prompt.provider, self.prompt.model)
            must_answer = step_calls.repeats.has_refused or self.budget.is_last_step(depth)
            message = model_steps.take(history, last=must_answer)
            if not message.requests:
                return message.text
            step = history[-1]
            assert isinstance(step, AssistantMessage)
            for asked, call in zip(step.calls, step_calls.finish(message), strict=True):
                asked.result = result_for_model(call)
            toolset.load_found_in([step])
            if provider.takes_images and message.uploads.exists():
                # The step's pictures take the place of older ones.
                history = load_history(job.run, self.parent, provider.context_tokens)

    def _delegate(self, call: Call) -> None:
        """Let a sub-agent work on the call's task, and make its answer the call's result."""
        try:
            loop = self._sub_loop(call)
        except ToolError as error:
            outcomes.set_error(call, error)
            deny_calls_under(call, str(error))
        else:
            if not self.job.run.messages.filter(parent=call).exists():
                self.job.run.add_message(
                    parent=call,
                    role=Message.Role.USER,
                    text=call.result["task"],
                    context=describe_situation(self.caller.page, self.caller.locale),
                )
            result = {"answer": loop.answer(), **_writes(call), **_sources(call)}
            outcomes.set_result(call, Call.Status.SUCCEEDED, result)
        outcomes.store(call, was=Call.Status.DELEGATED)

    def _sub_loop(self, call: Call) -> "Loop":
        name = call.result["agent"]
        superiors = (*self.superiors, self.caller.agent)
        if not (agent := Agent.objects.filter(name=name).first()):
            raise ToolError(_("There is no agent “%s”.") % name)
        if agent in superiors:
            raise ToolError(_("“%s” is already at work on this request.") % name)
        if len(superiors) > (limit := get_settings().MAX_AGENT_DEPTH):
            raise ToolError(_("Sub-agents may be %d levels deep. Do this yourself.") % limit)
        caller = replace(self.caller, agent=agent, chosen=None)
        return Loop(self.job, caller, self.budget, call, superiors)


def _writes(call: Call) -> dict[str, list[dict[str, str]]]:
    """From the log, since a sub-agent too may claim changes that it never made."""
    writes = Call.objects.filter(message__parent=call, is_write=True).order_by("pk")
    rows = writes.values_list("tool_name", "status")
    return {"writes": [{"tool": name, "outcome": status} for name, status in rows]}


def _sources(call: Call) -> dict[str, list[dict[str, str]]]:
    found = distinct_sources(Message.objects.filter(parent=call).values_list("sources", flat=True))
    return {"sources": found} if found else {}
