"""Commands for the people who operate a running desk."""

import typer

app = typer.Typer()
