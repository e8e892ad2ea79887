contract: 1
include: shared/backend.yaml
name: products
version: 1.0.0
title: {en: products, zh: 商品咨询}
description: Stock, variants and prices of what the shop sells, and its opening hours, contact details and other general questions. Not for an order already placed.
instructions: Search by one or two words of a product's name. You cannot place an order, reserve an item or promise a restock.

words:
  products:
    "*": {en: "{name}:\n{variants}", zh: "{name}：\n{variants}"}
  variants:
    "*": {en: "• {options}: {currency}{price}, {in_stock}", zh: "• {options}：{currency}{price}，{in_stock}"}
  in_stock:
    "True": {en: in stock, zh: 有货}
    "False": {en: out of stock, zh: 暂时缺货}

errors:
  404: &no_catalogue {en: I can't look up products here. Ask me for a person and our staff will help., zh: 这里暂时查不到商品信息，您可以让我转人工客服。}
  unsupported: *no_catalogue

tools:
  find_products:
    version: 1.0.0
    description: The products whose name matches, with each variant's price and stock.
    permission: read
    parameters:
      q: {type: string, maxLength: 200, default: null, description: "Part of a name; without it, the first 100."}
    http: {url: /products}
    returns:
      products:
        from: products
        fields: {name: name, currency: currency, variants: {from: variants, fields: [options, price, in_stock]}}
    progress: {en: Looking up the product, zh: 正在查询商品}

  search_policy:
    version: 1.0.0
    description: Search what the shop says of itself, such as opening hours, contact details and ways to pay.
    permission: read
    knowledge: [knowledge/store.en.md, knowledge/store.zh.md]
    progress: {en: Looking that up, zh: 正在查询}

intents:
  stock:
    title: {en: Check a product's stock and price, zh: 查询商品库存和价格}
    examples: examples/products/stock.txt
    slots:
      q:
        unsaid: always_ask
        ask: {en: "Which of our products do you mean?", zh: 请问您想了解哪件商品？}
        choices:
          tool: find_products
          with: {q: null}
          from: products
          value: name
          label: name
          none: {en: The shop lists no products just now., zh: 目前没有在售的商品。}
    tool: find_products
    reply:
      - {when: {products: null}, en: "I found no product called “{q}”.", zh: "没有找到“{q}”。"}
      - {en: "{products}", zh: "{products}"}

  store:
    title: {en: "Opening hours, contact and payment", zh: 营业时间、联系和支付方式}
    examples: examples/products/store.txt
    tool: search_policy
