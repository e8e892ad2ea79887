"""A scripted OpenAI-compatible endpoint, for testing a workspace without a model. docs/models.md has an example."""

from router.testing.script import ModelRequest, Reply, Script
from router.testing.server import ScriptedModel, ScriptError

__all__ = ["ModelRequest", "Reply", "Script", "ScriptError", "ScriptedModel"]
