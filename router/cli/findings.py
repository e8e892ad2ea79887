"""What `switchdesk check` has to say."""

from dataclasses import dataclass, field

from router.contract.checks import Place
from router.contract.loading import ContractFile
from router.errors import SetupError


@dataclass
class Findings:
    """Lines of `file:line: cause`, each said once. Only errors fail the check."""

    errors: dict[str, None] = field(default_factory=dict)
    warnings: dict[str, None] = field(default_factory=dict)

    def fail(self, error: SetupError) -> None:
        self.errors.update(dict.fromkeys(str(error).splitlines()))

    def warn(self, file: ContractFile, place: Place, why: str) -> None:
        self.warnings[f"{file.path}:{file.line(place)}: warning: {why}"] = None
