"""For testing a workspace: a scripted OpenAI-compatible endpoint (docs/testing.md) and a throwaway desk."""

from router.testing.desk import ThrowawayDesk
from router.testing.script import ModelRequest, Reply, Script
from router.testing.server import ScriptedModel, ScriptError

__all__ = ["ModelRequest", "Reply", "Script", "ScriptError", "ScriptedModel", "ThrowawayDesk"]
