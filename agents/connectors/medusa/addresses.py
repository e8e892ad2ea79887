"""Addresses to and from Medusa's fields."""

from router import may_lie_in

from ...shop.domain import views
from ...shop.domain.bodies import AddressBody
from ...shop.domain.refusals import Code, Refusal
from .records import Address


def show(address: Address | None) -> views.Address:
    address = address or Address()
    return views.Address(
        address1=address.address_1 or "",
        address2=", ".join(filter(None, (address.address_2, address.company))),
        city=address.city or "",
        state=address.province or "",
        zip=address.postal_code or "",
        country=(address.country_code or "").upper(),
        recipient=" ".join(filter(None, (address.first_name, address.last_name))),
        phone=address.phone or "",
    )


def replacement(old: Address, new: AddressBody) -> Address:
    """Every field is set, since Medusa keeps the old value of one that is left out.

    The recipient and phone stay unless new ones are given. The country cannot change.
    """
    country = old.country_code or ""
    if not may_lie_in(new.model_dump(), country):
        raise Refusal(Code.unsupported, f"Medusa cannot move an order out of its country, {country.upper()}.")
    first_name, last_name = old.first_name, old.last_name
    if new.recipient and new.recipient != show(old).recipient:
        first_name, _, last_name = new.recipient.rpartition(" ")
    return Address(
        first_name=first_name or None,
        last_name=last_name,
        company=None,
        address_1=new.address1,
        address_2=new.address2,
        city=new.city,
        province=new.state,
        postal_code=new.zip,
        country_code=old.country_code,
        phone=new.phone or old.phone,
    )
