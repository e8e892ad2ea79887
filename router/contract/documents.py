"""The Markdown files that a contract's tools name. Their text joins the contract, and so its last good copy."""

from collections.abc import Iterator
from typing import Any

from router.contract.checks import Place


def named_documents(data: dict[str, Any]) -> Iterator[tuple[dict[str, Any], str, Place]]:
    """Turns each path under `knowledge` into a document whose `text` is still that path, for the loader to read."""
    tools = data.get("tools")
    for name, tool in tools.items() if isinstance(tools, dict) else ():
        if not isinstance(tool, dict):
            continue
        if isinstance(tool.get("knowledge"), str):
            tool["knowledge"] = [tool["knowledge"]]
        listed = tool.get("knowledge")
        for at, path in enumerate(listed) if isinstance(listed, list) else ():
            if isinstance(path, str):
                tool["knowledge"][at] = document = {"path": path, "text": path}
                yield document, "text", ("tools", name, "knowledge", at)
