"""Addresses to and from Shopify, which takes a country and a province only by their codes."""

from i18naddress import get_validation_rules

from router import may_lie_in

from ...shop.domain.bodies import AddressBody
from ...shop.domain.refusals import Code, Refusal
from ...shop.domain.views import Address
from .admin import Node

_COMPARED = ("firstName", "lastName", "address1", "address2", "city", "provinceCode", "zip", "phone")
_SAME_CODES = ("US", "CA", "AU", "BR", "IT")
"""Where Google's address data names a province by the code that Shopify uses."""


def address_view(address: Node | None) -> Address:
    parts = {name: part or "" for name, part in (address or {}).items()}
    same = {name: parts.get(name, "") for name in ("address1", "address2", "city", "zip", "country", "phone")}
    coded = parts.get("countryCodeV2") in _SAME_CODES
    return Address(
        **same, state=parts.get("provinceCode" if coded else "province", ""), recipient=parts.get("name", "")
    )


def new_address(body: AddressBody, old: Node | None) -> Node:
    """Every part is given, so that no old flat or city is left over. Only the recipient, phone and country carry over.

    An address that cannot be placed is left to the shop's staff. So is a move abroad, which changes tax and shipping.
    """
    if not old or not old["countryCodeV2"]:
        raise Refusal(Code.unsupported, "The order has no shipping address.")
    country = old["countryCodeV2"]
    named_as_before = body.country and body.country.upper() == (old["country"] or "").upper()
    if not (named_as_before or may_lie_in(body.model_dump(), country)):
        raise Refusal(Code.unsupported, "The new address is not in the country that the order ships to.")
    if not body.city:
        raise Refusal(Code.unsupported, "The new address has no city.")
    if country in _SAME_CODES and not body.zip:
        raise Refusal(Code.unsupported, "The new address has no postcode.")
    first, _, last = (body.recipient or "").rpartition(" ")
    code = _province_code(body, old)
    return old | {
        **({"firstName": first, "lastName": last, "name": body.recipient} if body.recipient else {}),
        "address1": body.address1,
        "address2": body.address2 or "",
        "city": body.city,
        "provinceCode": code,
        "province": code and (body.state or old["province"]),
        "zip": body.zip or "",
        "phone": body.phone or old["phone"],
    }


def address_input(address: Node) -> Node:
    return {name: address[name] for name in _COMPARED} | {"countryCode": address["countryCodeV2"], "company": ""}


def same_address(one: Node, other: Node) -> bool:
    """Shopify may respell a postcode or a phone number."""
    return all(_bare(one[name]) == _bare(other[name]) for name in _COMPARED)


def _bare(part: str | None) -> str:
    return "".join(filter(str.isalnum, part or "")).casefold()


def _province_code(body: AddressBody, old: Node) -> str | None:
    country, state = old["countryCodeV2"], _bare(body.state)
    if not old["provinceCode"] and country not in _SAME_CODES:
        return None
    rules = get_validation_rules({"country_code": country})
    areas = {_bare(spelling): area for area, name in rules.country_area_choices for spelling in (area, name)}
    if country in _SAME_CODES and state in areas:
        return str(areas[state])
    was = _bare(old["province"])
    stays = areas.get(state, state) == areas.get(was, was) if state else _bare(body.city) == _bare(old["city"])
    if stays and old["provinceCode"]:
        return str(old["provinceCode"])
    if "country_area" in rules.required_fields:
        raise Refusal(Code.unsupported, "Shopify's code for the new address's state or province is not known.")
    return None
