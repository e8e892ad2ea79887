-- Version 1. Amounts are integer cents and dates are ISO strings.
-- A column ending in _zh translates its neighbour, and is null where the data has one language.

CREATE TABLE secrets (name TEXT PRIMARY KEY, value BLOB NOT NULL) WITHOUT ROWID;

CREATE TABLE customers (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    email TEXT NOT NULL,
    address TEXT NOT NULL  -- JSON
);

CREATE TABLE payment_methods (
    customer_id TEXT NOT NULL REFERENCES customers,
    id TEXT NOT NULL,
    kind TEXT NOT NULL,
    brand TEXT,
    last_four TEXT,
    balance INTEGER CHECK (balance >= 0),  -- gift cards only
    PRIMARY KEY (customer_id, id)
);

CREATE TABLE products (id TEXT PRIMARY KEY, name TEXT NOT NULL, name_zh TEXT) WITHOUT ROWID;

CREATE TABLE variants (
    id TEXT PRIMARY KEY,
    product_id TEXT NOT NULL REFERENCES products,
    options TEXT NOT NULL,
    options_zh TEXT,
    price INTEGER NOT NULL CHECK (price >= 0),
    available INTEGER NOT NULL
);
CREATE INDEX variants_by_product ON variants (product_id);

CREATE TABLE orders (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    customer_id TEXT NOT NULL REFERENCES customers,
    status TEXT NOT NULL,
    placed_on TEXT,
    currency TEXT NOT NULL,
    address TEXT NOT NULL,  -- JSON
    payment_method_id TEXT NOT NULL,
    cancel_reason TEXT,
    tracking_number TEXT,
    carrier TEXT,
    carrier_zh TEXT,
    last_event TEXT,
    last_event_zh TEXT,
    expected_on TEXT,
    delivered_on TEXT,
    FOREIGN KEY (customer_id, payment_method_id) REFERENCES payment_methods
);
CREATE INDEX orders_by_customer ON orders (customer_id, placed_on, seq, status);

-- One row for each unit bought. A unit belongs to at most one refund case, so it cannot be claimed twice.
CREATE TABLE units (
    order_id TEXT NOT NULL REFERENCES orders (id),
    position INTEGER NOT NULL,
    item_id TEXT NOT NULL REFERENCES variants,
    price INTEGER NOT NULL CHECK (price >= 0),
    claimed_by INTEGER REFERENCES refunds,
    exchanged_for TEXT REFERENCES variants,
    PRIMARY KEY (order_id, position)
) WITHOUT ROWID;

CREATE TABLE ledger (
    seq INTEGER PRIMARY KEY,
    order_id TEXT NOT NULL REFERENCES orders (id),
    customer_id TEXT NOT NULL,
    type TEXT NOT NULL CHECK (type IN ('payment', 'refund')),
    amount INTEGER NOT NULL CHECK (amount >= 0),
    payment_method_id TEXT NOT NULL,
    idempotency_key TEXT
);
CREATE INDEX ledger_by_order ON ledger (order_id);
CREATE INDEX ledger_by_customer ON ledger (customer_id);

CREATE TABLE refunds (
    seq INTEGER PRIMARY KEY,
    order_id TEXT NOT NULL REFERENCES orders (id),
    customer_id TEXT NOT NULL,
    kind TEXT NOT NULL,
    status TEXT NOT NULL,
    amount INTEGER NOT NULL,  -- owed to the customer, so negative for an exchange that costs more
    payment_method_id TEXT NOT NULL,
    opened_on TEXT NOT NULL,
    expected_on TEXT,
    note TEXT
);
CREATE INDEX refunds_by_order ON refunds (order_id);
CREATE INDEX refunds_by_customer ON refunds (customer_id);

CREATE TABLE invoices (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    order_id TEXT NOT NULL REFERENCES orders (id),
    customer_id TEXT NOT NULL,
    status TEXT NOT NULL,
    title_type TEXT NOT NULL,
    title TEXT NOT NULL,
    tax_id TEXT,
    vat_type TEXT NOT NULL,
    amount INTEGER NOT NULL,
    currency TEXT NOT NULL,
    issued_on TEXT NOT NULL,
    lines TEXT NOT NULL  -- JSON: [English name, Chinese name, price] for each unit, as they were when issued
);
CREATE UNIQUE INDEX invoice_in_force ON invoices (order_id) WHERE status = 'issued';
CREATE INDEX invoices_by_customer ON invoices (customer_id) WHERE status = 'issued';

CREATE TABLE outbox (
    seq INTEGER PRIMARY KEY,
    recipient TEXT NOT NULL,
    invoice_id TEXT NOT NULL REFERENCES invoices (id),
    queued_on TEXT NOT NULL,
    sent INTEGER NOT NULL DEFAULT 0,
    attempts INTEGER NOT NULL DEFAULT 0,
    due_at REAL,  -- Unix time of the next attempt, null when there will be none
    last_error TEXT
);
CREATE INDEX outbox_due ON outbox (due_at) WHERE due_at IS NOT NULL;

CREATE TABLE answers (
    customer_id TEXT NOT NULL,
    idempotency_key TEXT NOT NULL,
    fingerprint BLOB NOT NULL,
    status INTEGER NOT NULL,
    body TEXT NOT NULL,
    stored_at INTEGER NOT NULL,
    PRIMARY KEY (customer_id, idempotency_key)
);
CREATE INDEX answers_by_age ON answers (stored_at);
