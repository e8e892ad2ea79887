"""The commands that a workspace's backends bring, such as `switchdesk shop`."""

import typer

app = typer.Typer()
