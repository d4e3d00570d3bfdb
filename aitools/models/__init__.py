from aitools.models import evaluation, memory, passages, tokens
from aitools.models.agents import Agent, AgentGroupGrant, AgentUserGrant, Attachment, Example
from aitools.models.calls import Call
from aitools.models.conversations import Conversation, Message, Upload
from aitools.models.field_help import FieldPrompt, HelpedField
from aitools.models.handovers import Handover, HandoverEntry, ReviewRule
from aitools.models.house_style import GlossaryTerm, HouseStyle
from aitools.models.prompts import SavedPrompt, Starter
from aitools.models.quotas import Quota
from aitools.models.runs import EventBatch, Run
from aitools.models.tools import SyncMark, ToolGroup, ToolGroupGrant, ToolRecord, ToolUserGrant

__all__ = [
    "Agent",
    "AgentGroupGrant",
    "AgentUserGrant",
    "Attachment",
    "Call",
    "Conversation",
    "EventBatch",
    "Example",
    "FieldPrompt",
    "GlossaryTerm",
    "Handover",
    "HandoverEntry",
    "HelpedField",
    "HouseStyle",
    "Message",
    "Quota",
    "ReviewRule",
    "Run",
    "SavedPrompt",
    "Starter",
    "SyncMark",
    "ToolGroup",
    "ToolGroupGrant",
    "ToolRecord",
    "ToolUserGrant",
    "Upload",
    "evaluation",
    "memory",
    "passages",
    "tokens",
]
