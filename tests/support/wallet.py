"""A workspace with one small specialist, whose large payouts need approval and whose payout of 13 hangs."""

CONTRACT = """\
contract: 1
name: wallet
version: 1.0.0
description: A wallet's balance and payouts.
tools:
  get_balance: {version: 1.0.0, permission: read, python: "wallet:get_balance"}
  pay_out:
    version: 1.0.0
    permission: write
    python: wallet:pay_out
    confirm: Pay out {amount}?
    approval: {amount: {above: 100}}
    forbid: [{when: {amount: {above: 1000}}, en: That is too much.}]
intents:
  balance:
    examples: [what is my balance, how much is in my wallet, show my balance, wallet balance]
    tool: get_balance
    reply: You have {balance}.
  payout:
    examples: [pay out 50, pay out 500, withdraw 20, make a payout of 5000]
    tool: pay_out
    slots: {amount: {pattern: '\\d+', ask: "How much?"}}
    reply: Paid {amount}.
"""
HANDLERS = '''\
from pathlib import Path

from router import Call


def get_balance() -> dict:
    """The balance."""
    return {"balance": 7}


def pay_out(call: Call, amount: int) -> dict:
    """Pay out."""
    with Path(__file__).with_name(call.identity.customer).open("a") as ledger:
        ledger.write(f"{amount} ")
    if amount == 13:
        raise TimeoutError
    return {}
'''


def wallet_workspace(directory):
    (directory / "contracts").mkdir()
    (directory / "contracts/wallet.yaml").write_text(CONTRACT)
    (directory / "wallet.py").write_text(HANDLERS)
    return directory
