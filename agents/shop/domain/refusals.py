"""Every way in which the shop says no, as RFC 9457 problem documents."""

from enum import Enum

from pydantic import BaseModel

PROBLEM_JSON = "application/problem+json"


class Problem(BaseModel):
    """Branch on `code`. The title and detail are English, for developers."""

    title: str
    status: int
    code: str
    detail: str | None = None


class Code(Enum):
    """A member's name is the `code` on the wire."""

    unauthorized = 401, "The service credential is missing or wrong."

    order_not_found = 404, "There is no such order."
    invoice_not_found = 404, "There is no such invoice."
    no_invoice = 404, "The order has no invoice in force."
    customer_not_found = 404, "There is no such customer."

    already_shipped = 409, "The order has already shipped."
    already_delivered = 409, "The order has already been delivered."
    already_cancelled = 409, "The order has been cancelled."
    already_modified = 409, "The order's items were changed, after which it cannot be changed or cancelled."
    not_delivered = 409, "The order has not been delivered yet."
    after_sales_open = 409, "A return or exchange was already requested."
    already_reported = 409, "A problem was already reported for the item."
    invoice_exists = 409, "The order already has an invoice in force."
    nothing_to_change = 409, "The request would change nothing."
    same_payment_method = 409, "The order is already paid with that method."
    insufficient_balance = 409, "The gift card's balance is too low."
    variant_unavailable = 409, "The variant is out of stock."
    unsupported = 409, "The shop has no such operation."
    return_window_closed = 409, "The time for returning the order has passed."
    refund_method_not_allowed = 409, "A refund goes to the order's payment method or to a gift card."

    item_not_in_order = 422, "The order does not hold that item, or not that many."
    variant_mismatch = 422, "Each item needs one replacement that is a variant of the same product."
    unknown_payment_method = 422, "The customer has no such payment method."
    title_required = 422, "A company invoice needs a title."
    tax_id_required = 422, "A company invoice needs a tax id."
    invalid_tax_id = 422, "A tax id is an EU VAT number, a US EIN, or 15 to 20 letters and digits."
    special_vat_needs_company = 422, "A special VAT invoice is only issued to a company."
    reason_required = 422, "A return needs a reason."
    invalid_email = 422, "That is not an email address."
    invalid_request = 422, "The request is malformed."
    idempotency_mismatch = 422, "The Idempotency-Key was already used for another request."

    shop_credential = 424, "The shop system refused the connector's credential. Nothing was changed."

    shop_unavailable = 503, "The shop system cannot be reached. Nothing was changed."
    busy = 503, "The database is locked by another writer. Nothing was changed."


class Refusal(Exception):
    """The request is at fault, or asks for what policy forbids. Whatever it had written is rolled back."""

    def __init__(self, code: Code, detail: str | None = None) -> None:
        status, title = code.value
        super().__init__(title)
        self.problem = Problem(title=title, status=status, code=code.name, detail=detail)
