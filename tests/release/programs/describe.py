"""Run by either version: print its commands, and the signatures of the Python names given as `module:name.member`."""

import contextlib
import inspect
import io
import json
import runpy
import sys
from importlib import import_module
from unittest.mock import patch

import typer

import router

BUILT_EMPTY = {"ScriptedModel", "ThrowawayDesk"}  # their constructors set some of their members


def commands():
    """`python -m router.cli shop --help` runs two Typer apps: the program's own, and then the reference shop's."""
    with (
        patch.object(typer.Typer, "__call__", autospec=True, side_effect=typer.Typer.__call__) as called,
        patch.object(sys, "argv", ["switchdesk", "shop", "--help"]),
        contextlib.redirect_stdout(io.StringIO()),
        contextlib.suppress(SystemExit),
    ):
        runpy.run_module("router.cli", run_name="__main__")
    own, shop = (typer.main.get_command(call.args[0]) for call in called.call_args_list)
    return dict(walk(own, "switchdesk")) | dict(walk(shop, "switchdesk shop"))


def walk(command, name):
    inputs = {}
    for place, argument in enumerate(p for p in command.params if p.param_type_name == "argument"):
        inputs[f"argument {place + 1}"] = described(argument)
    for option in (p for p in command.params if p.param_type_name == "option" and not p.hidden):
        inputs |= dict.fromkeys([*option.opts, *option.secondary_opts], described(option))
    yield name, inputs
    if hasattr(command, "list_commands"):
        context = typer.Context(command)
        for child in command.list_commands(context):
            yield from walk(command.get_command(context, child), f"{name} {child}")


def described(parameter):
    return {
        "required": parameter.required,
        "takes_a_value": not getattr(parameter, "is_flag", False),
        "repeats": parameter.multiple or parameter.nargs == -1,
        "default": parameter.default,
        "variable": parameter.envvar,
        "choices": [str(choice) for choice in parameter.type_descriptor.choices or ()],
    }


def signature(reference):
    """None for a name that is missing."""
    module, _, path = reference.partition(":")
    name, _, member = path.partition(".")
    try:
        found = getattr(import_module(module), name)
        if member and not hasattr(found, member):
            fields = {*getattr(found, "model_fields", ()), *getattr(found, "__dataclass_fields__", ())}
            return {} if member in fields or (name in BUILT_EMPTY and hasattr(found(), member)) else None
    except (ImportError, AttributeError):
        return None
    if member != "__init__":  # a class's own signature shows a pydantic model's fields, which its `__init__` hides
        found = getattr(found, member) if member else found
        if not inspect.isroutine(found):
            return {}
    parameters = [
        {"name": p.name, "kind": p.kind.name, "required": p.default is p.empty, "default": literal(p.default)}
        for p in inspect.signature(found).parameters.values()
    ]
    return {"async": inspect.iscoroutinefunction(found), "parameters": parameters}


def literal(default):
    return repr(default) if isinstance(default, str | int | float | tuple | None) else None


if __name__ == "__main__":
    names = {reference: signature(reference) for reference in sys.argv[1:]}
    print(json.dumps({"commands": commands(), "names": names, "router": router.__file__}, default=str))
