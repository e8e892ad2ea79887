import pytest

from router.contract.reloading import FollowedContract
from router.errors import ContractError
from router.settings import Settings
from tests.contract.loyalty import edited


def test_creating_a_missing_example_file_mends_the_contract(tmp_path):
    followed = FollowedContract(edited(tmp_path, "", ""), Settings(workspace=tmp_path, data_dir=tmp_path))
    followed.load()
    edited(tmp_path, "intents:", "out_of_scope: others.txt\nintents:")
    assert followed.edited()
    with pytest.raises(ContractError, match=r"cannot read others\.txt"):
        followed.load()
    assert not followed.edited()

    (tmp_path / "others.txt").write_text("bullet points\n")

    assert followed.edited()
    assert followed.load().contract.out_of_scope == ["bullet points"]
    assert not followed.edited()
