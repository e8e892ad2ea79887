"""The `switchdesk` command, and the options that several of its commands take. `main.py` lists the commands."""

from pathlib import Path
from typing import Annotated

from typer import Option

Workspace = Annotated[
    Path | None,
    Option(help="The directory that holds contracts/.", show_default="this one if it does, else the bundled starter"),
]
DataDir = Annotated[Path | None, Option(help="Where the desk keeps its data and secrets.", show_default=".switchdesk")]
Host = Annotated[str, Option(help="The address to listen on.")]
Port = Annotated[int, Option(min=0, max=65_535, help="The port to listen on; 0 picks a free one.")]
Url = Annotated[str | None, Option(help="The gateway's address.", show_default="that of the local desk")]
TokenOption = Annotated[
    str | None,
    Option(envvar="SWITCHDESK_TOKEN", help="A bearer token.", show_default="one signed with the local secret"),
]
