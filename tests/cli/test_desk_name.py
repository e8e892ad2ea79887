from pathlib import Path

import pytest

from router.errors import SetupError
from router.settings import load_settings


@pytest.mark.parametrize("name", ["", "  "])
def test_a_desk_with_a_blank_name_is_refused(tmp_path: Path, name: str) -> None:
    (tmp_path / "contracts").mkdir()
    (tmp_path / "switchdesk.toml").write_text(f'name = "{name}"\n')
    with pytest.raises(SetupError, match=r"name.*at least 1 character"):
        load_settings(tmp_path)
