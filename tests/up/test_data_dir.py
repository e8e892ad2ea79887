from pathlib import Path

import pytest

from router.up.data_dir import locked


@pytest.mark.parametrize(("found", "mode"), [("evals", 0o700), ("index", 0o700), ("photos", 0o755)])
def test_a_directory_is_made_private_unless_it_holds_someones_other_files(
    tmp_path: Path, found: str, mode: int
) -> None:
    (tmp_path / found).mkdir()
    tmp_path.chmod(0o755)
    with locked(tmp_path):
        assert tmp_path.stat().st_mode & 0o777 == mode
