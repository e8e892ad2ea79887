"""Shopify's records in the shapes of the reference shop's API. An order's amounts are in the currency that was paid."""

from collections.abc import Iterable
from datetime import date, datetime, tzinfo
from decimal import Decimal

from ...shop.domain import views
from ...shop.domain.language import Language, item_name
from ..connector import ORIGINAL_METHOD
from ..money import money
from .addresses import address_view
from .admin import Node

PAYMENT_METHOD_ID = "original"
_UNDER_WAY = ("PENDING", "AWAITING_RESPONSE")
_OPEN_RETURN = ("RETURN_REQUESTED", "IN_PROGRESS")


def short_id(node: Node) -> str:
    """The number that ends an id such as gid://shopify/Customer/42."""
    return str(node["id"]).rpartition("/")[2]


def day(moment: str | None, zone: tzinfo) -> date | None:
    return datetime.fromisoformat(moment).astimezone(zone).date() if moment else None


def amount(bag: Node) -> Decimal:
    return Decimal(bag["presentmentMoney"]["amount"])


def moved(transactions: Iterable[Node], kinds: tuple[str, ...], statuses: tuple[str, ...]) -> Decimal:
    chosen = (each for each in transactions if each["kind"] in kinds and each["status"] in statuses)
    return sum((amount(each["amountSet"]) for each in chosen), Decimal(0))


def unrefunded(order: Node) -> Decimal:
    """What the customer has paid, less what has been refunded or is on its way back."""
    paid = moved(order["transactions"], ("SALE", "CAPTURE"), ("SUCCESS",))
    return max(Decimal(0), paid - moved(order["transactions"], ("REFUND",), ("SUCCESS", *_UNDER_WAY)))


def has_arrived(fulfillment: Node) -> bool:
    return bool(fulfillment["deliveredAt"]) or fulfillment["displayStatus"] in ("DELIVERED", "PICKED_UP")


def item_id(line: Node) -> str:
    """A custom item, or one whose product was deleted, has no variant."""
    return short_id(line["variant"] or line)


def item_names(items: Iterable[views.Item], language: Language) -> list[str]:
    return [item_name(item.name, item.options, language) for item in items]


def order_view(order: Node, lines: list[Node], zone: tzinfo, language: Language) -> views.Order:
    currency, address = order["presentmentCurrencyCode"], address_view(order["shippingAddress"])
    sent = [each for each in order["fulfillments"] if each["status"] not in ("CANCELLED", "ERROR", "FAILURE")]
    shipments = [parcel for fulfillment in sent for parcel in _parcels(fulfillment, zone)]
    status = _status(order, sent)
    count = "quantity" if order["cancelledAt"] else "currentQuantity"
    unshipped = [item for line in lines for item in [_item(line, currency)] * line["unfulfilledQuantity"]]
    return views.Order(
        id=order["name"],
        customer_id=short_id(order["customer"]) if order["customer"] else "",
        status=status,
        placed_on=day(order["processedAt"], zone),
        currency=currency,
        total=money(amount(order["totalPriceSet"]), currency),
        address=address,
        address_text=address.text(),
        items=[item for line in lines for item in [_item(line, currency)] * line[count]],
        tracking=next(iter(shipments), None),
        shipments=shipments,
        unshipped=item_names(unshipped, language) if status == "shipped" else [],
        payment_method_id=PAYMENT_METHOD_ID,
        payment_label=_payment_label(order, language),
        invoice_id=None,
    )


def refund_view(refund: Node, order: views.Order, zone: tzinfo) -> views.Refund | None:
    """A refund that moved no money only restocked or removed items. One that failed is for staff to look at."""
    transactions = refund["transactions"]["nodes"]
    paid, coming, failed = (
        moved(transactions, ("REFUND",), statuses)
        for statuses in (("SUCCESS",), _UNDER_WAY, ("FAILURE", "ERROR", "UNKNOWN"))
    )
    if not (paid or coming or failed):
        return None
    kind: views.RefundKind = "price_difference"
    if order.status == "cancelled":
        kind = "cancellation"
    elif refund["return"] or refund["refundLineItems"]["nodes"]:
        unsent = any(line["restockType"] == "CANCEL" for line in refund["refundLineItems"]["nodes"])
        kind = "cancellation" if unsent or order.status == "pending" else "return"
    return views.Refund(
        id=short_id(refund),
        order_id=order.id,
        kind=kind,
        status="under_review" if failed else "processing" if coming else "refunded",
        amount=money(paid + coming + failed, order.currency),
        currency=order.currency,
        payment_label=order.payment_label,
        opened_on=day(refund["processedAt"], zone),
        expected_on=None,
    )


def product_view(product: Node, variants: list[Node], currency: str) -> views.Product:
    return views.Product(
        id=short_id(product),
        name=product["title"],
        currency=currency,
        variants=[
            views.Variant(
                item_id=short_id(variant),
                options=_options(option["value"] for option in variant["selectedOptions"]),
                price=money(variant["price"], currency),
                in_stock=variant["availableForSale"],
            )
            for variant in variants
        ],
    )


def _status(order: Node, sent: list[Node]) -> views.OrderStatus:
    if order["cancelledAt"]:
        return "cancelled"
    if not sent:
        return "pending"
    if order["displayFulfillmentStatus"] != "FULFILLED" or not all(map(has_arrived, sent)):
        return "shipped"
    return "return_requested" if order["returnStatus"] in _OPEN_RETURN else "delivered"


def _parcels(fulfillment: Node, zone: tzinfo) -> list[views.Tracking]:
    return [
        views.Tracking(
            carrier=tracking.get("company"),
            number=tracking.get("number") or "",
            expected_on=day(fulfillment["estimatedDeliveryAt"], zone),
            delivered_on=day(fulfillment["deliveredAt"], zone),
            last_event=next((event["message"] for event in fulfillment["events"]["nodes"]), None),
        )
        for tracking in fulfillment["trackingInfo"] or [{}]
    ]


def _item(line: Node, currency: str) -> views.Item:
    return views.Item(
        item_id=item_id(line),
        product_id=short_id(line["product"] or line),
        name=line["title"],
        options=_options((line["variantTitle"] or "").split(" / ")),
        price=money(amount(line["discountedUnitPriceAfterAllDiscountsSet"]), currency),
    )


def _options(values: Iterable[str]) -> str:
    return ", ".join(value for value in values if value != "Default Title")  # a product with no options has this one


def _payment_label(order: Node, language: Language) -> str:
    """The card, if one card paid for everything."""
    paying = ("SALE", "AUTHORIZATION")
    cards = {
        "".join(filter(str.isdigit, each["accountNumber"] or ""))[-4:]
        for each in order["transactions"]
        if each["kind"] in paying and each["status"] == "SUCCESS"
    }
    if len(cards) == 1 and (digits := cards.pop()):
        return f"尾号 {digits} 的卡" if language == "zh" else f"card ending in {digits}"
    return ORIGINAL_METHOD[language]
