"""A contract file over time: its edits, its removal, and the last version that worked."""

import hashlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal

import structlog

from router.contract.loading import ContractFile, load_contract, named_files
from router.contract.model import Contract
from router.errors import ContractError
from router.messages import Strict
from router.settings import Settings

log = structlog.get_logger()


_DIRECTORY = "last-good"

Stamp = tuple[int, int] | None


class LastGood(Strict):
    format: Literal[1]
    path: Path
    contract: Contract


def kept_contracts(settings: Settings) -> list[LastGood]:
    kept = []
    for copy in sorted((settings.data_dir / _DIRECTORY).glob("*.json")):
        with suppress(OSError, ValueError):
            kept.append(LastGood.model_validate_json(copy.read_bytes()))
    return kept


def stamp(*paths: Path) -> list[Stamp]:
    """Returns a value that changes when any of the files does."""

    def one(path: Path) -> Stamp:
        try:
            status = path.stat()
        except (OSError, ValueError):
            return None
        return status.st_mtime_ns, status.st_size

    return [one(path) for path in paths]


def _stamps(paths: Sequence[Path]) -> dict[Path, Stamp]:
    return dict(zip(paths, stamp(*paths), strict=True))


class FollowedContract:
    def __init__(self, path: Path, settings: Settings) -> None:
        self.path = path.absolute()
        self._settings = settings
        self._copy = settings.data_dir / _DIRECTORY / f"{hashlib.sha256(bytes(self.path)).hexdigest()[:16]}.json"
        self._own = (self.path, settings.workspace / ".env")
        self._stamps = _stamps(self._own)
        self._absences = 0

    def load(self) -> ContractFile:
        """A file is stamped before it is read where possible, so that a save in between counts as an edit."""
        before = _stamps([*self._own, *self._stamps])
        try:
            file = load_contract(self.path)
        except ContractError:
            self._watch(named_files(self.path), before)
            raise
        self._watch(file.files, before)
        return file

    def _watch(self, named: Iterable[Path], before: dict[Path, Stamp]) -> None:
        self._stamps = {path: before.get(path, now) for path, now in _stamps([*self._own, *named]).items()}

    def edited(self) -> bool:
        return self.path.exists() and _stamps(list(self._stamps)) != self._stamps

    def removed(self) -> bool:
        """A file counts as removed on the third look in a row, since editors save by removing and renaming."""
        self._absences = 0 if self.path.exists() else self._absences + 1
        return self._absences >= 3

    def last_good(self, instead_of: ContractError) -> ContractFile:
        """Returns the kept copy, so that a replica which restarts while the file is broken still serves."""
        for kept in kept_contracts(self._settings):
            if kept.path == self.path:
                log.error("the contract is broken; its last good version keeps serving", problem=str(instead_of))
                return ContractFile(self.path, kept.contract)
        raise instead_of

    def keep(self, contract: Contract, replica: str) -> None:
        kept = LastGood(format=1, path=self.path, contract=contract)
        with suppress(OSError):  # a read-only container serves all the same
            self._copy.parent.mkdir(parents=True, exist_ok=True)
            partial = self._copy.with_suffix(f".{replica}")
            partial.write_text(kept.model_dump_json(by_alias=True, exclude_unset=True), "utf-8")
            partial.replace(self._copy)

    def forget(self) -> None:
        with suppress(OSError):
            self._copy.unlink()
