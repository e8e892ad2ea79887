"""A small data set in the import format, and replay tasks on it."""

import json

HOME = {"address1": "4 Quay Lane", "address2": "", "city": "Salem", "state": "OR", "zip": "97301", "country": "USA"}
OFFICE = HOME | {"address1": "70 Mill Road", "address2": "Floor 2"}
PENDING, DELIVERED, OTHERS = "#W0000001", "#W0000002", "#W0000003"


def small_data():
    def user(name, **methods):
        person = {"first_name": name, "last_name": "Example"}
        return {"name": person, "email": f"{name}@example.com", "address": HOME, "payment_methods": methods}

    def order(user_id, status, method, **more):
        return {
            "user_id": user_id,
            "address": HOME,
            "status": status,
            "items": [{"item_id": "small", "price": 19.99}],
            "payment_history": [{"transaction_type": "payment", "amount": 19.99, "payment_method_id": method}],
            **more,
        }

    variants = {
        size: {"options": {"size": size}, "available": size != "huge", "price": price}
        for size, price in (("small", 19.99), ("large", 24.1), ("huge", 30))
    }
    card = {"source": "credit_card", "brand": "visa", "last_four": "0042"}
    return {
        "products": {"kettle": {"name": "水壶 Kettle", "variants": variants}},
        "users": {
            "a": user("a", card=card, gift={"source": "gift_card", "balance": 50.0}),
            "b": user("b", paypal={"source": "paypal"}),
        },
        "orders": {
            PENDING: order("a", "pending", "card"),
            DELIVERED: order("a", "delivered", "card", fulfillments=[{"tracking_id": ["555000111"]}]),
            OTHERS: order("b", "processed", "paypal"),
        },
    }


def saved(path, *documents):
    path.write_text("\n".join(json.dumps(document, ensure_ascii=False) for document in documents), "utf-8")
    return path


def write(action, refused=False, **arguments):
    return {"action": action, "arguments": arguments, "refused": refused}


def task(name, *writes, orders=None, users=None):
    return {
        "task": name,
        "user_id": "a",
        "writes": writes,
        "changed_orders": orders or {},
        "changed_users": users or {},
    }


def changed(status, *movements, **more):
    entries = [("payment", 19.99, "card"), *movements]
    payments = [dict(zip(("type", "amount", "method"), entry, strict=True)) for entry in entries]
    return {"status": status, "address": HOME, "item_ids": ["small"], "payments": payments, **more}


def gift_balance(balance):
    return {"a": {"address": HOME, "gift_cards": {"gift": balance}}}
