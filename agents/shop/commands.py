"""`switchdesk shop`."""

import os
import signal
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from .conformance import check
from .data import demo, importing
from .data.database import DatabaseFileError, connect
from .data.dataset import BadFile, read_dataset
from .settings import database_in

app = typer.Typer(
    help="The reference shop's data. Each command also takes --data-dir and --workspace.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(check)


@app.command()
def reset() -> None:
    """Replace every record with fresh demo data."""
    with _explained(), _replacing() as path:
        demo.reset(path)
        print(f"Put the demo data in {path}.")


@app.command("import")
def import_(file: Annotated[Path, Argument(help="In the format of τ²-bench's retail db.json.")]) -> None:
    """Replace every record with those of a file, or change nothing."""
    with _explained():
        data = read_dataset(file)
        with _replacing() as path, closing(connect(path)) as db:
            importing.load(db, data)
            counts = f"{len(data.users)} customers, {len(data.orders)} orders and {len(data.products)} products"
            print(f"Imported {counts} into {path}.")


@app.command()
def replay(
    file: Annotated[Path, Argument(help="One task a line: its writes, and the records that they should change.")],
    data: Annotated[Path | None, Option(help="What each task starts from.", show_default="db.json beside FILE")] = None,
    task: Annotated[list[str] | None, Option(help="Only this task. May be repeated.")] = None,
    no_model: Annotated[bool, Option("--no-model", help="Script a customer who uses choices and forms.")] = False,
) -> None:
    """Drive each task's writes through a throwaway desk with a scripted model or none, then compare every record."""
    from agents.replay.driving import replay_tasks
    from agents.replay.tasks import read_tasks

    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that the desk is stopped too
    with _explained():
        records = read_dataset(data or file.with_name("db.json"))
        tasks = read_tasks(file, records, only=task or ())
    passed = 0
    with closing(replay_tasks(tasks, records, with_model=not no_model)) as results:
        for played, differences in results:
            passed += not differences
            print(f"task {played.task}: {'FAILED' if differences else 'ok'}", *differences, sep="\n  ", flush=True)
    writes = sum(len(played.writes) for played in tasks)
    print(f"{passed} of {len(tasks)} tasks ({writes} writes) ended in the expected state, with nothing else changed.")
    if no_model:
        print("There was no model, and the customer was scripted: this checks choices and forms, not understanding.")
    else:
        print("The model was scripted: this checks the plumbing and the shop's rules, not a model.")
    raise typer.Exit(0 if passed == len(tasks) else 1)


@contextmanager
def _replacing() -> Iterator[Path]:
    """The database's path, once a copy of it is safe."""
    if not (directory := os.environ.get("SHOP_DATA_DIR")):
        sys.exit("SHOP_URL names a shop that `up` does not run. If it is the reference shop, set its SHOP_DATA_DIR.")
    path = database_in(directory)
    if not path.exists():
        yield path
        return
    partial, kept = path.with_name("replaced.partial"), path.with_name("replaced.sqlite")
    partial.unlink(missing_ok=True)
    partial.touch(mode=0o600)
    try:
        with closing(connect(path)) as db:
            db.execute("VACUUM INTO ?", (str(partial),))
        yield path
        partial.replace(kept)
    finally:
        partial.unlink(missing_ok=True)
    print(f"The records that it had are in {kept}.")


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (BadFile, DatabaseFileError) as error:
        sys.exit(f"{error}\nNothing was changed.")
    except (sqlite3.Error, OSError) as error:
        sys.exit(f"The shop's database cannot be written: {error}")
