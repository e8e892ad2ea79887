"""Every document that the connector sends is one that Shopify's official schema accepts."""

import pytest
from graphql import NoDeprecatedCustomRule, parse, specified_rules, validate

from agents.connectors.shopify import queries
from agents.connectors.shopify.addresses import address_input
from tests.connectors.shopify.admin_schema import admin_schema
from tests.connectors.shopify.stand_in import HOME, MAX_COST, cost

DOCUMENTS = [name for name in vars(queries) if name.isupper() and name[0] != "_" and name != "VERSION"]


def faults(document):
    return [error.message for error in validate(admin_schema(), document, [*specified_rules, NoDeprecatedCustomRule])]


@pytest.mark.parametrize("name", DOCUMENTS)
def test_a_document_is_valid_affordable_and_uses_nothing_deprecated(name):
    document, schema = parse(getattr(queries, name)), admin_schema()
    [operation] = document.definitions
    assert faults(document) == []
    assert 0 < cost(operation, schema.get_root_type(operation.operation), schema) <= MAX_COST


def test_an_unknown_or_deprecated_field_would_be_caught():
    unknown, deprecated = sorted(faults(parse('{ order(id: "1") { invoice totalPrice } }')))
    assert "Cannot query field 'invoice'" in unknown
    assert "totalPrice is deprecated" in deprecated


def test_an_address_has_no_deprecated_part():
    fields = admin_schema().type_map["MailingAddressInput"].fields
    assert [name for name in address_input(HOME) if fields[name].deprecation_reason] == []
