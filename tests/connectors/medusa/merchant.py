"""What a merchant does in Medusa's admin, so that each test has a customer and orders of its own."""

import json
import secrets
import urllib.error
import urllib.request

HOME = {
    "first_name": "Robin",
    "last_name": "Example",
    "company": "Example Ltd",
    "address_1": "1 Quay Street",
    "address_2": "Flat 4",
    "city": "Galway",
    "province": "Co. Galway",
    "postal_code": "H91 X2Y3",
    "country_code": "ie",
    "phone": "+353 91 000 000",
}
_NAME = "Switchdesk tests"


class Merchant:
    """It sells in euros to Ireland through a channel of its own, and touches no order that it did not make."""

    def __init__(self, url, key):
        self.url, self.key, self._made = url, key, []

    def call(self, path, body=None, method=None):
        headers = {"Authorization": f"Basic {self.key}", "Content-Type": "application/json"}
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(f"{self.url}/admin{path}", data, headers, method=method)
        try:
            with urllib.request.urlopen(request, timeout=120) as answer:
                return json.load(answer)
        except urllib.error.HTTPError as error:
            raise AssertionError(f"{path}: {error.code} {error.read().decode()}") from None

    def open(self):
        def make(path, **body):
            made = next(iter(self.call(path, body).values()))
            self._made.append(f"{path}/{made['id']}")
            return made

        name = f"{_NAME} {secrets.token_hex(3)}"
        regions = self.call("/regions?limit=1000")["regions"]
        irish = [each for each in regions if any(country["iso_2"] == "ie" for country in each["countries"])]
        self.region = (irish or [make("/regions", name=name, currency_code="eur", countries=["ie"])])[0]["id"]
        self.channel = make("/sales-channels", name=name)["id"]
        self.location = make("/stock-locations", name=name)["id"]
        profile = make("/shipping-profiles", name=name, type="default")["id"]
        place = f"/stock-locations/{self.location}"
        self.call(f"{place}/sales-channels", {"add": [self.channel]})
        self.call(f"{place}/fulfillment-providers", {"add": ["manual_manual"]})
        sets = self.call(f"{place}/fulfillment-sets?fields=*fulfillment_sets", {"name": name, "type": "shipping"})
        zones = self.call(
            f"/fulfillment-sets/{sets['stock_location']['fulfillment_sets'][0]['id']}/service-zones",
            {"name": name, "geo_zones": [{"type": "country", "country_code": "ie"}]},
        )
        self.post = make(
            "/shipping-options",
            name="Post",
            service_zone_id=zones["fulfillment_set"]["service_zones"][0]["id"],
            shipping_profile_id=profile,
            provider_id="manual_manual",
            price_type="flat",
            type={"label": "Post", "description": "Post", "code": "post"},
            prices=[{"currency_code": "eur", "amount": 5}],
        )["id"]
        self.variants = {}
        for title, price, status in (
            ("Teapot", 39.9, "published"),
            ("Teacup", 12.5, "published"),
            ("Teaspoon", 2, "draft"),
        ):
            # Blue is never counted, and Green is counted. Only the green teapot has any stock.
            variants = [
                {
                    "title": colour,
                    "options": {"Colour": colour},
                    "manage_inventory": colour == "Green",
                    "prices": [{"currency_code": "eur", "amount": price}],
                }
                for colour in ("Blue", "Green")
            ]
            product = make(
                "/products",
                title=title,
                handle=f"{title.lower()}-{secrets.token_hex(3)}",
                status=status,
                shipping_profile_id=profile,
                sales_channels=[{"id": self.channel}],
                options=[{"title": "Colour", "values": ["Blue", "Green"]}],
                variants=variants,
            )
            self.variants[title] = next(each["id"] for each in product["variants"] if each["title"] == "Blue")
            if title == "Teapot":
                query = f"/products/{product['id']}/variants?fields=*inventory_items&manage_inventory=true"
                stock = self.call(query)["variants"][0]["inventory_items"][0]["inventory_item_id"]
                level = {"location_id": self.location, "stocked_quantity": 3}
                self.call(f"/inventory-items/{stock}/location-levels", level)

    def close(self):
        """Medusa cannot delete an order, so those stay."""
        for path in reversed(self._made):
            self.call(path, method="DELETE")

    def customer(self):
        body = {"email": f"robin-{secrets.token_hex(4)}@example.test", "first_name": "Robin", "last_name": "Example"}
        return self.call("/customers", body)["customer"]

    def order(self, customer, **quantities):
        draft = {
            "customer_id": customer["id"],
            "email": customer["email"],
            "region_id": self.region,
            "sales_channel_id": self.channel,
            "shipping_address": HOME,
            "items": [{"variant_id": self.variants[title], "quantity": count} for title, count in quantities.items()],
            "shipping_methods": [{"name": "Post", "shipping_option_id": self.post, "amount": 5}],
        }
        order_id = self.call("/draft-orders", draft)["draft_order"]["id"]
        self.call(f"/draft-orders/{order_id}/convert-to-order", {})
        order = self.read(order_id)
        owed = self.call("/payment-collections", {"order_id": order_id, "amount": order["total"]})
        self.call(f"/payment-collections/{owed['payment_collection']['id']}/mark-as-paid", {"order_id": order_id})
        return order

    def read(self, order_id):
        return self.call(f"/orders/{order_id}")["order"]

    def ship(self, order, *titles, tracking=None, delivered=False):
        """Without titles it sends everything. Without a tracking number it only packs."""
        lines = [each for each in self.read(order["id"])["items"] if not titles or each["product_title"] in titles]
        items = [{"id": each["id"], "quantity": each["quantity"]} for each in lines]
        path = f"/orders/{order['id']}/fulfillments"
        packed = self.call(f"{path}?fields=*fulfillments", {"items": items, "location_id": self.location})
        parcel = max(each["id"] for each in packed["order"]["fulfillments"])
        if tracking:
            label = {"tracking_number": tracking, "tracking_url": "#", "label_url": "#"}
            self.call(f"{path}/{parcel}/shipments", {"items": items, "labels": [label]})
        if delivered:
            self.call(f"{path}/{parcel}/mark-as-delivered", {})

    def returns(self, order):
        """Every return that Medusa holds for the order, half-made ones too."""
        return self.call(f"/returns?order_id={order['id']}&fields=*items")["returns"]

    def receive(self, opened):
        path = f"/returns/{opened['id']}"
        self.call(f"{path}/receive", {})
        items = [{"id": each["item_id"], "quantity": each["quantity"]} for each in opened["items"]]
        self.call(f"{path}/receive-items", {"items": items})
        self.call(f"{path}/receive/confirm", {})

    def refund(self, order, amount):
        payment = self.read(order["id"])["payment_collections"][0]["payments"][0]
        self.call(f"/payments/{payment['id']}/refund", {"amount": amount})
