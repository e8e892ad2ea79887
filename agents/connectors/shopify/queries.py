"""Every GraphQL document that is sent to Shopify. Values travel as variables, never inside a document.

Shopify refuses a query that could cost over 1,000 points, so pages are small. A document that is paged takes `$after`.
"""

VERSION = "2026-07"

_MORE = "pageInfo { hasNextPage endCursor }"
_AMOUNT = "{ presentmentMoney { amount } }"
_ADDRESS = "{ firstName lastName name address1 address2 city province provinceCode zip country countryCodeV2 phone }"
_LINE = f"""{{
  id title variantTitle quantity currentQuantity unfulfilledQuantity variant {{ id }} product {{ id }}
  discountedUnitPriceAfterAllDiscountsSet {_AMOUNT}
}}"""
_ORDER = f"""{{
  id name email processedAt cancelledAt displayFulfillmentStatus returnStatus presentmentCurrencyCode
  customer {{ id }}
  shippingAddress {_ADDRESS}
  totalPriceSet {_AMOUNT}
  refunds {{ id }}
  transactions {{ kind status accountNumber amountSet {_AMOUNT} }}
  lineItems(first: 10) {{ nodes {_LINE} {_MORE} }}
  fulfillments {{
    status displayStatus deliveredAt estimatedDeliveryAt
    trackingInfo {{ company number }}
    events(first: 1, sortKey: HAPPENED_AT, reverse: true) {{ nodes {{ message }} }}
  }}
}}"""
_VARIANT = "{ id price availableForSale selectedOptions { value } }"
_RETURN_LINE = "{ quantity refundedQuantity ... on ReturnLineItem { fulfillmentLineItem { id lineItem { id } } } }"
_RETURNABLE_LINE = "{ quantity fulfillmentLineItem { id lineItem { id } } }"

SHOP = "query Shop { shop { currencyCode ianaTimezone } currentAppInstallation { accessScopes { handle } } }"

CUSTOMER = f"""query Customer($id: ID!) {{
  customer(id: $id) {{
    displayName defaultEmailAddress {{ emailAddress }} defaultAddress {_ADDRESS}
  }}
}}"""

ORDER_NAMES = f"""query OrderNames($search: String!, $after: String) {{
  orders(first: 100, after: $after, query: $search) {{ nodes {{ id name }} {_MORE} }}
}}"""

ORDER = f"query Order($id: ID!) {{ order(id: $id) {_ORDER} }}"

ORDERS = f"""query Orders($id: ID!, $after: String) {{
  customer(id: $id) {{
    orders(first: 10, after: $after, sortKey: PROCESSED_AT, reverse: true) {{ nodes {_ORDER} {_MORE} }}
  }}
}}"""

LINES = f"""query Lines($id: ID!, $after: String) {{
  order(id: $id) {{ lineItems(first: 100, after: $after) {{ nodes {_LINE} {_MORE} }} }}
}}"""

RETURNABLE = f"""query Returnable($id: ID!, $after: String) {{
  returnableFulfillments(orderId: $id, first: 5, after: $after) {{
    nodes {{
      id
      fulfillment {{ displayStatus deliveredAt }}
      returnableFulfillmentLineItems(first: 25) {{ nodes {_RETURNABLE_LINE} {_MORE} }}
    }}
    {_MORE}
  }}
}}"""

RETURNABLE_LINES = f"""query ReturnableLines($id: ID!, $after: String) {{
  returnableFulfillment(id: $id) {{
    returnableFulfillmentLineItems(first: 100, after: $after) {{ nodes {_RETURNABLE_LINE} {_MORE} }}
  }}
}}"""

RETURNS = f"""query Returns($id: ID!, $after: String) {{
  order(id: $id) {{
    returns(first: 5, after: $after) {{
      nodes {{
        id name status createdAt
        exchangeLineItems(first: 1) {{ nodes {{ id }} }}
        returnLineItems(first: 25) {{ nodes {_RETURN_LINE} {_MORE} }}
      }}
      {_MORE}
    }}
  }}
}}"""

RETURN_LINES = f"""query ReturnLines($id: ID!, $after: String) {{
  return(id: $id) {{ returnLineItems(first: 100, after: $after) {{ nodes {_RETURN_LINE} {_MORE} }} }}
}}"""

REFUNDS = f"""query Refunds($id: ID!) {{
  order(id: $id) {{
    refunds {{
      id processedAt
      return {{ id }}
      refundLineItems(first: 1) {{ nodes {{ restockType }} }}
      transactions(first: 25) {{ nodes {{ kind status amountSet {_AMOUNT} }} }}
    }}
  }}
}}"""

SUGGESTED_REFUND = f"""query SuggestedRefund($id: ID!, $lines: [RefundLineItemInput!]!) {{
  order(id: $id) {{ suggestedRefund(refundLineItems: $lines) {{ amountSet {_AMOUNT} }} }}
}}"""

PRODUCTS = f"""query Products($search: String!, $after: String) {{
  products(first: 20, after: $after, query: $search) {{
    nodes {{ id title status variants(first: 15) {{ nodes {_VARIANT} {_MORE} }} }}
    {_MORE}
  }}
}}"""

VARIANTS = f"""query Variants($id: ID!, $after: String) {{
  product(id: $id) {{ variants(first: 250, after: $after) {{ nodes {_VARIANT} {_MORE} }} }}
}}"""

JOB = "query Job($id: ID!) { job(id: $id) { done } }"

CANCEL = """mutation Cancel($id: ID!, $note: String) {
  orderCancel(
    orderId: $id, reason: CUSTOMER, staffNote: $note, restock: true, notifyCustomer: true,
    refundMethod: { originalPaymentMethodsRefund: true }
  ) {
    job { id }
    userErrors: orderCancelUserErrors { code field message }
  }
}"""

SET_ORDER_ADDRESS = f"""mutation SetOrderAddress($id: ID!, $address: MailingAddressInput!) {{
  orderUpdate(input: {{ id: $id, shippingAddress: $address }}) {{
    order {{ shippingAddress {_ADDRESS} }}
    userErrors {{ field message }}
  }}
}}"""

OPEN_RETURN = """mutation OpenReturn($id: ID!, $lines: [ReturnLineItemInput!]!) {
  returnCreate(returnInput: { orderId: $id, returnLineItems: $lines }) {
    return { name }
    userErrors { code field message }
  }
}"""
