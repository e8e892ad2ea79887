import pytest

from router.contract.loading import load_contract
from router.errors import ContractError
from tests.contract.loyalty import edited

READ, WRITE = "permission: read", "permission: write"
PATTERN = r"pattern: '\d+'"
BALANCE = '{en: "You have {points} points.", zh: "您有 {points} 积分。"}'


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("name: loyalty", "name: human", 2, "is reserved"),
        ("tools:", "entities: {card: {pattern: '('}}\ntools:", 6, "bad regular expression"),
        ("tools:", "entities: {card: {pattern: 'a{99999999999}'}}\ntools:", 6, "bad regular expression"),
        ("tools:", "entities: {card: {pattern: a, spellings: {b: '\\1'}}}\ntools:", 6, "bad regular expression"),
        ("method: GET", "method: DELETE", 10, "must be `write`"),
        (WRITE, READ, 22, "only a write tool has this"),
        ("    confirm:", "    progress:", 13, "needs a `confirm` text"),
        ("points: {type", "customer: {type", 19, "identity comes from the token"),
        ("Redeem {points}", "Redeem {voucher}", 22, "nothing gives {voucher}; known here: points"),
        (WRITE, f"{WRITE}\n    owner: customer_id", 17, "too late to check"),
        (WRITE, f"{WRITE}\n    guard: redeem_points", 17, "only a read tool can be used here"),
        (READ, f"{READ}\n    guard: get_points", 11, "a guard of its own"),
        (WRITE, WRITE + '\n    preview: {http: {method: POST, url: "${LOYALTY_URL}/redemptions"}}', 17, "same request"),
        (WRITE, WRITE + "\n    approval: {pionts: {above: 5}}", 17, "`pionts` is neither"),
        (WRITE, WRITE + "\n    forbid: [{when: {pionts: 5}, en: Sorry}]", 17, "`pionts` is neither"),
        (WRITE, WRITE + "\n    errors: {409: 'You have {balance}.'}", 17, "nothing gives {balance}"),
        ("tool: get_points", "tool: get_pionts", 26, "there is no tool `get_pionts`"),
        ("您有 {points}", "您有 {balance}", 27, "nothing gives {balance}"),
        (f"    reply: {BALANCE}\n", "", 24, "reply: is missing"),
        (BALANCE, "[{when: {points: 0}, en: None yet.}]", 27, "the last reply must have no `when`"),
        ("tool: get_points", "tool: get_points\n    steps: [{tool: redeem_points}]", 27, "only a read tool"),
        ("tool: get_points", "tool: get_points\n    steps: [{tool: get_points, require: {a: 1}}]", 27, "`otherwise`"),
        ("points: {pattern", "amount: {pattern", 30, "needs `points`; add a slot"),
        (PATTERN, "pattern: '('", 32, "bad regular expression"),
        (PATTERN, "pattern: 'a{99999999999}'", 32, "bad regular expression"),
        (PATTERN, "entity: card", 32, "there is no entity `card`"),
        (PATTERN, "each: points", 32, "must name an earlier slot"),
        (PATTERN, "unsaid: first", 32, "needs `choices` or `options`"),
        (PATTERN, "choices: {tool: redeem_points, value: a, label: b}", 32, "only a read tool"),
    ],
)
def test_a_well_formed_mistake_gives_line_and_cause(tmp_path, old, new, line, cause):
    path = edited(tmp_path, old, new)
    with pytest.raises(ContractError) as caught:
        load_contract(path)
    assert any(said.startswith(f"{path}:{line}: ") and cause in said for said in str(caught.value).splitlines())


def test_a_tool_that_declares_no_fields_may_give_any(tmp_path):
    contract = load_contract(edited(tmp_path, "returns: [points]", "")).contract
    assert "{points}" in contract.intents["balance"].reply[0].en
