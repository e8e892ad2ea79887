import pytest

from router.contract.loading import load_contract
from router.contract.reloading import FollowedContract
from router.errors import ContractError
from router.settings import Settings
from tests.contract.loyalty import edited

SHARED = """\
tier: small
out_of_scope: [bullet points]
errors:
  404: {en: Not found., zh: 没有找到。}
tools:
  get_points:
    version: 9.0.0
    timeout: 3
"""


def including(directory, include="shared/a.yaml", **files):
    (directory / "shared").mkdir(exist_ok=True)
    for name, text in files.items():
        (directory / "shared" / f"{name}.yaml").write_text(text, "utf-8")
    return edited(directory, "contract: 1\n", f"contract: 1\ninclude: {include}\n")


def test_mappings_merge_and_the_contracts_own_keys_win(tmp_path):
    contract = load_contract(including(tmp_path, a=SHARED)).contract
    tool = contract.tools["get_points"]
    assert (contract.tier, tool.timeout, tool.version) == ("small", 3, "1.0.0")


def test_a_later_file_wins_a_list_is_replaced_and_a_file_counts_once(tmp_path):
    later = "include: a.yaml\nout_of_scope: [match points]\nerrors: {404: {en: Gone.}}\n"
    for include in ("[shared/a.yaml, shared/b.yaml]", "[shared/b.yaml, shared/a.yaml]"):
        contract = load_contract(including(tmp_path, include, a=SHARED, b=later)).contract
        assert contract.out_of_scope == ["match points"]
        assert (contract.errors["404"].en, contract.errors["404"].zh) == ("Gone.", "没有找到。")


@pytest.mark.parametrize(
    ("include", "text", "expected"),
    [
        ("shared/a.yaml", SHARED.replace("timeout", "timeuot"), r"a\.yaml:8: tools.get_points.timeuot: .*`timeout`"),
        ("shared/a.yaml", SHARED + "    guard: absent\n", r"a\.yaml:9: tools.get_points.guard: there is no tool"),
        ("shared/a.yaml", "tier: small\ntier: main\n", r"a\.yaml:2: `tier` is given twice"),
        ("shared/a.yaml", "- tier\n", r"a\.yaml:1: an included file is a YAML mapping"),
        ("shared/b.yaml", "", r"loyalty\.yaml:2: include: cannot read shared/b.yaml: No such file"),
        ("[3]", "", r"loyalty\.yaml:2: include.0: give a file's path"),
        ("shared/a.yaml", "include: ../loyalty.yaml", r"a\.yaml:1: .* cycle: loyalty.yaml -> a.yaml -> loyalty.yaml"),
    ],
)
def test_a_mistake_is_reported_in_the_file_that_has_it(tmp_path, include, text, expected):
    with pytest.raises(ContractError, match=expected):
        load_contract(including(tmp_path, include, a=text))


def test_an_included_file_is_followed_and_the_last_good_copy_does_not_need_it(tmp_path):
    followed = FollowedContract(including(tmp_path, a=SHARED), Settings(workspace=tmp_path, data_dir=tmp_path))
    good, shared = followed.load().contract, tmp_path / "shared/a.yaml"
    followed.keep(good, "1")
    for spoil in (lambda: shared.write_text("tier: ["), shared.unlink):
        assert not followed.edited()
        spoil()
        assert followed.edited()
        with pytest.raises(ContractError) as caught:
            followed.load()
        assert followed.last_good(caught.value).contract == good

    shared.write_text("tier: medium\n")

    assert followed.edited()
    assert followed.load().contract.tier == "medium"
