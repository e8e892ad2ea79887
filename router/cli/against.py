"""`switchdesk check --against OLD`: this workspace's contracts beside an earlier release of them."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from jsonschema import Draft202012Validator

from router.cli.findings import Findings
from router.cli.signatures import signatures, signatures_apart
from router.contract.compatibility import Interface, successors, unversioned_breaks
from router.contract.loading import ContractFile, contract_paths, load_contract
from router.contract.model import Contract
from router.contract.narrowing import Schema
from router.errors import ContractError, SetupError
from router.messages import same_major
from router.tools.arguments import object_schema


def read_old(old: Path) -> list[ContractFile]:
    """Examples are not compared, so one file copied out of version control will do."""
    paths = contract_paths(old) if (old / "contracts").is_dir() else [old] if old.is_file() else []
    if not paths:
        raise SetupError(f"--against takes a contract file, or a workspace with one in contracts/. {old} is neither.")
    try:
        return [load_contract(path, example_files=False) for path in paths]
    except ContractError as error:
        raise SetupError(f"{error}\nThe release given to --against is broken, so nothing was compared.") from error


def compare(
    olds: Sequence[ContractFile], news: Sequence[ContractFile], workspace: Path, findings: Findings, *, all_read: bool
) -> None:
    """Unless `all_read`, a contract that seems to be gone may only be in a file that is broken."""
    home = olds[0].path.resolve().parent
    before = signatures_apart(home.parent, _references(olds)) if home.name == "contracts" else {}
    after = signatures(workspace, _references(news))
    for old in olds:
        name = old.contract.name
        heirs = {new.contract.version: new for new in news if new.contract.name == name}
        if not heirs and all_read:
            findings.fail(old.error([(("name",), f"`{name}` is gone, which strands its proposals and questions")]))
        siblings = [other.contract.version for other in olds if other.contract.name == name]
        for version in successors(old.contract.version, siblings, list(heirs)):
            new = heirs[version]
            was, now = _interface(old.contract, before), _interface(new.contract, after)
            if problems := unversioned_breaks(was, now):
                findings.fail(new.error(problems))
            _warn(was, now, new, findings)


def _warn(old: Interface, new: Interface, file: ContractFile, findings: Findings) -> None:
    for name, tool in new.contract.tools.items():
        if (was := old.contract.tools.get(name)) is None:
            continue
        if name not in old.schemas:
            why = f"the parameters of `{name}` were not compared: its old handler or schema cannot be read"
            findings.warn(file, ("tools", name), f"{why}. Give --against the whole old workspace")
        if old.contract.version == new.contract.version and not same_major(was.version, tool.version):
            why = f"`{name}` has a new major version; raise the contract's too, or old and new replicas share a queue"
            findings.warn(file, ("version",), why)


def _references(files: Sequence[ContractFile]) -> set[str]:
    return {tool.python for file in files for tool in file.contract.tools.values() if tool.python}


def _interface(contract: Contract, known: Mapping[str, Schema]) -> Interface:
    is_schema = Draft202012Validator(Draft202012Validator.META_SCHEMA).is_valid
    schemas = {
        name: known.get(tool.python) if tool.python and not tool.parameters else object_schema(tool.parameters)
        for name, tool in contract.tools.items()
    }
    return Interface(contract, {name: schema for name, schema in schemas.items() if schema and is_schema(schema)})
