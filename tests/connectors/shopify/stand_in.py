"""A small store that executes Shopify's official schema over HTTP.

The schema decides what may be asked and what shape each answer has. The behaviour is written from Shopify's
documentation, and no live store has confirmed it.
"""

import re
from decimal import Decimal

from aiohttp import web
from graphql import GraphQLError, execute, get_named_type, is_leaf_type, parse

from agents.connectors.shopify.queries import VERSION
from tests.connectors.shopify.admin_schema import admin_schema

NOW = "2026-03-10T02:00:00Z"
MAX_COST = 1000
SCOPES = ("write_orders", "write_returns", "read_customers", "read_products")
HOME = {
    "firstName": "Test",
    "lastName": "Customer",
    "name": "Test Customer",
    "address1": "1 Old Road",
    "address2": "Flat 4",
    "city": "Austin",
    "province": "Texas",
    "provinceCode": "TX",
    "zip": "78701",
    "country": "United States",
    "countryCodeV2": "US",
    "phone": None,
}


def gid(kind, number):
    return f"gid://shopify/{kind}/{number}"


def bag(amount):
    """The store's own currency is not the one that was paid, and Shopify drops a decimal's last zeros."""
    return {"presentmentMoney": {"amount": str(float(amount))}, "shopMoney": {"amount": "1.0"}}


def transaction(kind, amount, status="SUCCESS"):
    return {"kind": kind, "status": status, "accountNumber": "•••• •••• •••• 4242", "amountSet": bag(amount)}


def cost(node, parent, schema):
    """The most that a selection could cost: 1 for an object, and for a connection 2 and its size times a node."""
    total = 0
    for field in node.selection_set.selections:
        if field.kind == "inline_fragment":
            total += cost(field, schema.type_map[field.type_condition.name.value], schema)
            continue
        kind = get_named_type(parent.fields[field.name.value].type)
        if is_leaf_type(kind) or kind.name == "PageInfo":
            continue
        size = next((int(each.value.value) for each in field.arguments or () if each.name.value == "first"), None)
        total += 1 + cost(field, kind, schema) if size is None else 2 + size * cost(field, kind, schema)
    return total


def resolve(source, info, **arguments):
    """A field is a value or a function of its arguments. A list is paged wherever the schema has a connection."""
    value = source[info.field_name]
    if callable(value):
        value = value(**arguments)
    if not get_named_type(info.return_type).name.endswith("Connection"):
        return value
    start = int(arguments.get("after") or 0)
    end = start + arguments["first"]
    return {"nodes": value[start:end], "pageInfo": {"hasNextPage": end < len(value), "endCursor": str(end)}}


class Store:
    def __init__(self):
        self.orders, self.products, self.jobs = [], [], {}
        self.tokens, self.token_seconds, self.granted = {"lasting"}, 86399, 0
        self.scopes = list(SCOPES)
        self.operations = []
        self.faults = {}
        """For an operation's name, what befalls its next requests: "throttle", "drop", "lose" or a body to answer."""
        self.user_errors = []
        self.job_looks, self.job_works, self.refund_status = 2, True, "PENDING"
        self.app = web.Application()
        self.app.router.add_post("/admin/oauth/access_token", self.grant)
        self.app.router.add_post(f"/admin/api/{VERSION}/graphql.json", self.graphql)

    def add_order(self, name, customer=1, lines=(("Lamp", "44.9", 1), ("Mug", "12", 3)), currency="USD"):
        number = len(self.orders) + 1
        total = sum(Decimal(price) * count for _, price, count in lines) + 5
        order = {
            "id": gid("Order", number),
            "name": name,
            "email": "customer@example.test",
            "customer": customer and {"id": gid("Customer", customer)},
            "processedAt": NOW,
            "cancelledAt": None,
            "displayFulfillmentStatus": "UNFULFILLED",
            "returnStatus": "NO_RETURN",
            "presentmentCurrencyCode": currency,
            "shippingAddress": dict(HOME),
            "totalPriceSet": bag(total),
            "transactions": [transaction("SALE", total)],
            "fulfillments": [],
            "returns": [],
            "refunds": [],
            "lineItems": [
                {
                    "id": gid("LineItem", number * 1000 + at),
                    "title": title,
                    "variantTitle": "Blue / Large" if title == "Mug" else None,
                    "quantity": count,
                    "currentQuantity": count,
                    "unfulfilledQuantity": 0,
                    "variant": {"id": gid("ProductVariant", 100 + at)},
                    "product": {"id": gid("Product", 200 + at)},
                    "discountedUnitPriceAfterAllDiscountsSet": bag(price),
                }
                for at, (title, price, count) in enumerate(lines)
            ],
        }
        order["suggestedRefund"] = lambda refundLineItems, **_: {"amountSet": bag(self.worth(order, refundLineItems))}
        self.orders.append(order)
        return order

    def ship(self, order, counts, *, delivered):
        """`counts` has the number of units of each of the order's lines."""
        name = f"{order['name'].lstrip('#')}-{len(order['fulfillments']) + 1}"
        lines = [
            {"id": gid("FulfillmentLineItem", f"{name}-{at}"), "lineItem": line, "quantity": count}
            for at, (line, count) in enumerate(zip(order["lineItems"], counts, strict=True))
            if count
        ]
        order["fulfillments"].append(
            {
                "id": gid("ReturnableFulfillment", name),
                "status": "SUCCESS",
                "displayStatus": "DELIVERED" if delivered else "IN_TRANSIT",
                "deliveredAt": NOW if delivered else None,
                "estimatedDeliveryAt": "2026-03-12T20:00:00Z",
                "trackingInfo": [{"company": "UPS", "number": f"1Z{name}"}],
                "events": [{"message": "Delivered" if delivered else "Left the depot"}],
                "lines": lines,
            }
        )
        sent = sum(line["quantity"] for parcel in order["fulfillments"] for line in parcel["lines"])
        whole = sent == sum(line["quantity"] for line in order["lineItems"])
        order["displayFulfillmentStatus"] = "FULFILLED" if whole else "PARTIALLY_FULFILLED"

    def refund(self, order, amount, status, returned=None):
        paid = transaction("REFUND", amount, status)
        order["transactions"].append(paid)
        refund = {"id": gid("Refund", 900 + len(order["refunds"])), "processedAt": NOW, "return": returned}
        order["refunds"].append(refund | {"refundLineItems": [], "transactions": [paid]})

    def add_product(self, title, variants, status="ACTIVE"):
        number = len(self.products) + 1
        variants = [
            {
                "id": gid("ProductVariant", number * 1000 + at),
                "price": price,
                "availableForSale": available,
                "selectedOptions": [{"value": option}],
            }
            for at, (option, price, available) in enumerate(variants)
        ]
        self.products.append({"id": gid("Product", number), "title": title, "status": status, "variants": variants})

    async def grant(self, request):
        if dict(await request.post()) != {"grant_type": "client_credentials", "client_id": "id", "client_secret": "s3"}:
            return web.json_response({"error": "invalid_client"}, status=400)
        self.granted += 1
        self.tokens.add(token := f"granted-{self.granted}")
        return web.json_response({"access_token": token, "expires_in": self.token_seconds})

    async def graphql(self, request):
        if request.headers.get("X-Shopify-Access-Token") not in self.tokens:
            return web.json_response({"errors": "[API] Invalid API key or access token"}, status=401)
        body, schema = await request.json(), admin_schema()
        document = parse(body["query"])
        [operation] = document.definitions
        self.operations.append(name := operation.name.value)
        fault = self.faults[name].pop(0) if self.faults.get(name) else None
        if fault == "throttle":
            price = cost(operation, schema.get_root_type(operation.operation), schema)
            bucket = {"maximumAvailable": MAX_COST, "currentlyAvailable": price - 1, "restoreRate": 100}
            errors = [{"message": "Throttled", "extensions": {"code": "THROTTLED"}}]
            fault = {"errors": errors, "extensions": {"cost": {"requestedQueryCost": price, "throttleStatus": bucket}}}
        if isinstance(fault, dict):
            return web.json_response(fault)
        if fault == "drop":
            return web.Response(status=502)
        result = execute(schema, document, self.root(), variable_values=body["variables"], field_resolver=resolve)
        return web.Response(status=502) if fault == "lose" else web.json_response(result.formatted)

    def root(self):
        returns = [each for order in self.orders for each in order["returns"]]
        return {
            "shop": {"currencyCode": "USD", "ianaTimezone": "America/Chicago"},
            "currentAppInstallation": {"accessScopes": [{"handle": scope} for scope in self.scopes]},
            "customer": self.customer,
            "orders": self.search_orders,
            "order": lambda id: find(self.orders, id),
            "products": self.search_products,
            "product": lambda id: find(self.products, id),
            "return": lambda id: find(returns, id),
            "returnableFulfillments": lambda orderId, **_: self.returnable(find(self.orders, orderId)),
            "returnableFulfillment": lambda id: find([p for o in self.orders for p in self.returnable(o)], id),
            "job": self.job,
            "orderCancel": self.mutation("write_orders", self.cancel),
            "orderUpdate": self.mutation("write_orders", self.update),
            "returnCreate": self.mutation("write_returns", self.open_return),
        }

    def mutation(self, scope, change):
        def run(**arguments):
            if scope not in self.scopes:
                raise GraphQLError(f"Access denied. Required access: `{scope}`.", extensions={"code": "ACCESS_DENIED"})
            errors, self.user_errors = self.user_errors, []
            payload = {} if errors else change(**arguments)
            errors = [{"code": None, "field": None} | error for error in errors or payload.pop("errors", [])]
            empty = dict.fromkeys(("job", "order", "return"))
            return empty | payload | {"userErrors": errors, "orderCancelUserErrors": errors}

        return run

    def customer(self, id):
        orders = [order for order in reversed(self.orders) if order["customer"] == {"id": id}]
        email = {"emailAddress": "customer@example.test"}
        found = {"displayName": HOME["name"], "defaultEmailAddress": email, "defaultAddress": HOME, "orders": orders}
        return found if orders else None

    def search_orders(self, query, **_):
        names = [re.sub(r"\\(.)", r"\1", name) for name in re.findall(r'name:"((?:[^"\\]|\\.)*)"', query)]
        return [order for order in self.orders if any(name.lower() in order["name"].lower() for name in names)]

    def search_products(self, query, **_):
        terms = query.split(" AND ")
        starts = [term[:-1] for term in terms if term.endswith("*")]
        return [
            product
            for product in self.products
            if ("status:active" not in terms or product["status"] == "ACTIVE")
            and all(re.search(rf"\b{start}", product["title"], re.I) for start in starts)
        ]

    def worth(self, order, lines):
        """With a tenth in tax."""
        prices = {line["id"]: line["discountedUnitPriceAfterAllDiscountsSet"] for line in order["lineItems"]}
        each = (Decimal(prices[line["lineItemId"]]["presentmentMoney"]["amount"]) * line["quantity"] for line in lines)
        return sum(each) * Decimal("1.1")

    def returnable(self, order):
        claimed = [line for each in order["returns"] for line in each["returnLineItems"]]
        return [
            {
                "id": parcel["id"],
                "fulfillment": parcel,
                "returnableFulfillmentLineItems": [
                    {
                        "fulfillmentLineItem": line,
                        "quantity": line["quantity"]
                        - sum(each["quantity"] for each in claimed if each["fulfillmentLineItem"] is line),
                    }
                    for line in parcel["lines"]
                ],
            }
            for parcel in order["fulfillments"]
        ]

    def cancel(self, orderId, refundMethod, **_):
        order = find(self.orders, orderId)
        if order["cancelledAt"]:
            return {"errors": [{"code": "INVALID", "message": "Cannot cancel an order that is already canceled"}]}
        job = {"id": gid("Job", len(self.jobs)), "done": False, "order": order, "looks": 0}
        self.jobs[job["id"]] = job | {"refund": refundMethod.get("originalPaymentMethodsRefund")}
        return {"job": job}

    def job(self, id):
        job = self.jobs[id]
        job["looks"] += 1
        if job["looks"] >= self.job_looks:
            self.run_jobs()
        return job

    def run_jobs(self):
        for job in self.jobs.values():
            if not job["done"] and self.job_works:
                order = job["order"]
                order["cancelledAt"] = NOW
                for line in order["lineItems"]:
                    line["currentQuantity"] = 0
                if job["refund"]:
                    self.refund(order, order["totalPriceSet"]["presentmentMoney"]["amount"], self.refund_status)
            job["done"] = True

    def update(self, input):
        """Parts that are not given are kept, which is the harder case for the connector."""
        order = find(self.orders, input["id"])
        address = order["shippingAddress"]
        address |= input["shippingAddress"]
        address["name"] = f"{address['firstName']} {address['lastName']}".strip()
        return {"order": order}

    def open_return(self, returnInput):
        order = find(self.orders, returnInput["orderId"])
        parcels = self.returnable(order)
        left = {
            each["fulfillmentLineItem"]["id"]: each for one in parcels for each in one["returnableFulfillmentLineItems"]
        }
        lines = []
        for line in returnInput["returnLineItems"]:
            returnable = left[line["fulfillmentLineItemId"]]
            if not 0 < line["quantity"] <= returnable["quantity"] or len(line.get("returnReasonNote", "")) > 255:
                return {"errors": [{"code": "INVALID", "message": "Return line item is invalid."}]}
            lines.append(returnable | line | {"__typename": "ReturnLineItem", "refundedQuantity": 0})
        name = f"{order['name']}-R{len(order['returns']) + 1}"
        made = {"id": gid("Return", name), "name": name, "status": "OPEN", "createdAt": NOW}
        order["returns"].append(made | {"returnLineItems": lines, "exchangeLineItems": []})
        order["returnStatus"] = "IN_PROGRESS"
        return {"return": made}


def find(records, id):
    return next((record for record in records if record["id"] == id), None)
