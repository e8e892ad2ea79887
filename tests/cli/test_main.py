from importlib import import_module

import pytest
import typer

from router.cli.main import COMMANDS


@pytest.mark.parametrize("module", COMMANDS)
def test_the_program_lists_exactly_the_commands_that_a_module_has(module):
    group = typer.main.get_group(import_module(f"router.cli.{module}").app)
    assert set(group.commands) == set(COMMANDS[module])
