"""Amounts in each currency's own number of decimals, as ISO 4217 gives it."""

from decimal import ROUND_HALF_UP, Decimal

_NO_DECIMALS = "BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX VND VUV XAF XOF XPF"
_THREE_DECIMALS = "BHD IQD JOD KWD LYD OMR TND"
_DECIMALS = dict.fromkeys(_NO_DECIMALS.split(), 0) | dict.fromkeys(_THREE_DECIMALS.split(), 3)


def money(amount: Decimal | str | float, currency: str) -> str:
    """Spell an amount of whole units for the wire, without a sign: 44.9 is "44.90" in USD and "45" in JPY."""
    smallest = Decimal(1).scaleb(-_DECIMALS.get(currency.upper(), 2))
    return f"{abs(Decimal(str(amount))).quantize(smallest, ROUND_HALF_UP):f}"
