"""Commands for knowing that a change broke nothing."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from router.cli.commands.options import DataDir, TokenOption, Url, Workspace

app = typer.Typer()


@app.command("eval")
def evaluate(
    files: Annotated[list[Path] | None, Argument(help="Of cases.", show_default="contracts/evals/")] = None,
    sets: Annotated[list[str] | None, Option("--set", help="Only this set. May be repeated.")] = None,
    only: Annotated[list[str] | None, Option(help="Only this case; * matches anything. May be repeated.")] = None,
    repeat: Annotated[int, Option(min=1, max=20, help="Run each case this often; it must pass every time.")] = 1,
    threshold: Annotated[float, Option(min=0, max=1, help="Exit with 1 if a smaller share of cases passes.")] = 1,
    baseline: Annotated[Path | None, Option(help="Exit with 1 if a case that passed in this baseline fails.")] = None,
    save_baseline: Annotated[Path | None, Option(help="Write this run's baseline here.")] = None,
    out: Annotated[Path | None, Option(help="For the report and JUnit.", show_default=".switchdesk/evals")] = None,
    model: Annotated[bool, Option("--model", help="Use the configured model, at its price.")] = False,
    judge: Annotated[str | None, Option(help="Another model, to flag replies for a person to review.")] = None,
    judge_url: Annotated[str | None, Option(help="The judge's endpoint. Its key is JUDGE_API_KEY.")] = None,
    desks: Annotated[int, Option(min=1, max=16, help="How many desks share the cases.")] = 1,
    tool_seconds: Annotated[float, Option(min=0.1, max=300, help="Tools' timeout, if a case has one time out.")] = 1,
    workspace: Workspace = None,
) -> None:
    """Play the workspace's cases to a throwaway desk on fresh data, and judge what it does."""
    from router.cli.evaluate import Wishes, evaluate
    from router.settings import load_settings

    wishes = Wishes(
        files=files or (),
        sets=sets or (),
        only=only or (),
        repeat=repeat,
        desks=desks,
        tool_seconds=tool_seconds,
        model=model,
        judge=judge,
        judge_url=judge_url,
        threshold=threshold,
        baseline=baseline,
        save_baseline=save_baseline,
        out=out,
    )
    raise typer.Exit(0 if evaluate(load_settings(workspace), wishes) else 1)


@app.command()
def case(
    trace_id: Annotated[str, Argument(help="The trace of the turn that went wrong.")],
    url: Url = None,
    token: TokenOption = None,
    data_dir: DataDir = None,
) -> None:
    """Print a bad turn, with those before it, as an eval case that fails until the fault is fixed."""
    from urllib.parse import quote

    from router.cli import operate
    from router.cli.api import printable

    path = f"/v1/operator/traces/{quote(trace_id, safe='')}/case"
    print(printable(b"".join(operate.connect(url, token, data_dir).download(path)).decode()), end="")
