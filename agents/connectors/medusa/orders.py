"""A Medusa order as the desk shows it."""

from collections.abc import Iterable

from ...shop.domain import views
from ...shop.domain.language import Language, item_name
from ..connector import ORIGINAL_METHOD, ShopOrder
from ..money import money
from . import addresses
from .records import Line, Order

_ONLY_VARIANT = ("default variant", "default option value")


def show(order: Order, language: Language) -> ShopOrder:
    address, parcels = addresses.show(order.shipping_address), shipments(order)
    # Medusa lowers `total` for each refund and return, but the customer knows the order by what it cost.
    cost = order.total + order.credit_line_total + sum(line.taken_back for line in order.items)
    view = views.Order(
        id=order.number,
        customer_id=order.customer_id or "",
        status=status(order),
        placed_on=order.created_at.astimezone().date(),
        currency=order.currency,
        total=money(cost, order.currency),
        address=address,
        address_text=address.text(),
        items=[
            views.Item(
                item_id=line.id,
                product_id=line.product_id or line.id,
                name=line.product_title or line.title,
                options=options(line.variant_title),
                price=money(line.unit_paid, order.currency),
            )
            for line in units(order)
        ],
        tracking=next(iter(parcels), None),
        shipments=parcels,
        unshipped=item_names(_unshipped(order), language) if status(order) == "shipped" else [],
        payment_method_id=payment_method_id(order),
        payment_label=payment_label(language),
        invoice_id=None,
    )
    return ShopOrder(view, order.email or "", order)


def status(order: Order) -> views.OrderStatus:
    """Medusa's own `status` stays `pending` after shipping, so the units are counted."""
    if order.status == "canceled":
        return "cancelled"
    if awaited := [each for each in order.requested_returns if each.status != "received"]:
        return "exchange_requested" if awaited[-1].exchange_id else "return_requested"
    if order.items and all(line.detail.delivered_quantity >= line.quantity for line in order.items):
        return "delivered"
    if any(line.detail.shipped_quantity or line.detail.delivered_quantity for line in order.items):
        return "shipped"
    return "pending"


def shipments(order: Order) -> list[views.Tracking]:
    """One for each label, in the order of sending. A parcel that left without a label has an empty number."""
    sent = [(left, parcel) for parcel in order.parcels if (left := parcel.shipped_at or parcel.delivered_at)]
    return [
        views.Tracking(
            carrier=_carrier(parcel.provider_id),
            number=number,
            expected_on=None,
            delivered_on=parcel.delivered_at.astimezone().date() if parcel.delivered_at else None,
            last_event=None,
        )
        for _, parcel in sorted(sent, key=lambda pair: pair[0])
        for number in [label.tracking_number for label in parcel.labels] or [""]
    ]


def _unshipped(order: Order) -> list[Line]:
    return [
        line
        for line in order.items
        for _ in range(line.quantity - max(line.detail.shipped_quantity, line.detail.delivered_quantity))
    ]


def _carrier(provider_id: str | None) -> str | None:
    provider = (provider_id or "").partition("_")[0]
    return None if provider in ("", "manual") else provider


def units(order: Order) -> list[Line]:
    return [line for line in order.items for _ in range(line.quantity)]


def options(variant_title: str | None) -> str:
    return "" if not variant_title or variant_title.lower() in _ONLY_VARIANT else variant_title


def item_names(lines: Iterable[Line], language: Language) -> list[str]:
    return [item_name(line.product_title or line.title, options(line.variant_title), language) for line in lines]


def reference(record_id: str) -> str:
    """The end of an id, which is how Medusa's admin names a return."""
    return record_id[-7:]


def payment_method_id(order: Order) -> str:
    return next((payment.provider_id for payment in order.payments), "none")


def payment_label(language: Language) -> str:
    """Medusa knows the payment's provider, but not the card or account behind it."""
    return ORIGINAL_METHOD[language]
