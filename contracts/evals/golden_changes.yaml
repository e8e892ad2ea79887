# yaml-language-server: $schema=../schemas/evals.schema.json
# Model-written. Changing an order's address, items or payment before it ships.
evals: 1
set: golden
customer: customer-1
cases:
  en-address-in-one-message:
    turns:
      - {say: "Change the address of SO-10088 to 12 Elm Street, Leeds", proposes: change_order_address, has: "12 Elm Street, Leeds"}
      - {press: confirm, writes: change_order_address}
    state:
      /orders/SO-10088: {address_text: "12 Elm Street, Leeds"}
      /customer: {address: {address1: 88 Example Road}}

  zh-address-is-asked-for:
    turns:
      - {say: 修改 SO-10088 的收货地址, has: 新地址, proposes: []}
      - {say: 杭州市西湖区文三路 20 号, proposes: change_order_address}
      - {press: confirm, writes: change_order_address}
    state:
      /orders/SO-10088: {address_text: 杭州市西湖区文三路 20 号}

  en-address-loses-its-lead-in:
    turns:
      - {say: I need to change the delivery address on SO-10088, outcome: asked}
      - {say: "my new address is 7 Mill Lane, York", proposes: {change_order_address: {address1: "7 Mill Lane", city: York}}}

  zh-address-over-several-lines:
    turns:
      - {say: SO-10088 改地址, outcome: asked}
      - {say: "成都市武侯区\n科华路 9 号", proposes: change_order_address, has: [成都市武侯区, 科华路 9 号]}

  en-address-house-number-corrected:
    turns:
      - {say: "Change the address of SO-10088 to 12 Elm Street, Leeds", proposes: change_order_address}
      - {say: "sorry, 14 not 12", proposes: {change_order_address: {address1: "14 Elm Street", city: Leeds}}, writes: []}
      - {press: confirm, writes: change_order_address}
    state:
      /orders/SO-10088: {address_text: "14 Elm Street, Leeds"}

  zh-address-street-corrected:
    turns:
      - {say: 把 SO-10088 的地址改成上海市静安区南京西路100号, proposes: change_order_address}
      - {say: 不是南京西路，是北京西路, proposes: {change_order_address: {city: 上海市, address1: 静安区北京西路100号}}, writes: []}

  en-address-replaced-whole:
    turns:
      - {say: "Change the address of SO-10088 to 12 Elm Street, Leeds", proposes: change_order_address}
      - {say: "actually make it 3 Quay Road, Hull", proposes: {change_order_address: {address1: "3 Quay Road", city: Hull}}, lacks: Elm}

  en-address-correction-with-only-the-new-number:
    turns:
      - {say: "Change the address of SO-10088 to 12 Elm Street, Leeds", proposes: change_order_address}
      - {say: "sorry, it's number 14", proposes: {change_order_address: {address1: "14 Elm Street", city: Leeds}}}

  zh-address-answer-with-a-second-request:
    turns:
      - {say: 修改 SO-10088 的地址, outcome: asked}
      - say: 南京市玄武区中山路18号，另外 SO-10086 到哪了
        proposes: {change_order_address: {order_id: SO-10088, city: 南京市, address1: 玄武区中山路18号}}
        has: SF1029384756

  en-address-and-payment-in-one-message:
    turns:
      - say: "Change the address of SO-10088 to 12 Elm Street, Leeds and pay with my gift card"
        proposes: {change_order_address: {address1: "12 Elm Street", city: Leeds}}
        has: pay with my gift card|gift card?

  zh-address-question-survives-a-change-of-subject:
    turns:
      - {say: SO-10088 换个收货地址, outcome: asked}
      - {say: SO-10086 到哪了？, has: SF1029384756, proposes: []}
      - {say: 苏州市姑苏区人民路 5 号, proposes: {change_order_address: {order_id: SO-10088}}}

  en-stalling-is-not-an-address:
    turns:
      - {say: Change the address on SO-10088, outcome: asked}
      - {say: "hold on, let me check", proposes: [], has: new address}

  zh-default-address-leaves-orders-alone:
    turns:
      - {say: 把默认地址改成北京市朝阳区建国路 1 号, proposes: change_default_address}
      - {press: confirm, writes: change_default_address}
    state:
      /customer: {address_text: 北京市朝阳区建国路 1 号}
      /orders/SO-10088: {address: {address1: 88 Example Road}}
    changes: customers

  en-default-address-is-asked-for-without-an-order:
    turns:
      - {say: "I've moved, please update my default address", has: new address, never: list_orders}
      - {say: "41 Harbour Way, Bristol", proposes: {change_default_address: {address1: "41 Harbour Way", city: Bristol}}}

  en-postcode-is-not-an-order-id:
    turns:
      - say: "Change the address of SO-10088 to 5 Pine Avenue, New York 10086"
        proposes: {change_order_address: {order_id: SO-10088}}
        has: "New York, 10086"

  en-item-swap-at-the-same-price:
    turns:
      - say: Change the bottle in SO-10088 to the black one
        proposes: {change_order_items: {new_item_ids: [IT-2102]}}
        has: price stays the same
      - {press: confirm, writes: change_order_items}
    state:
      /orders/SO-10088: {status: pending_modified, total: 199.00, items: [{item_id: IT-2102}]}

  zh-item-swap-charges-the-difference:
    turns:
      - {say: 把 SO-10088 的保温杯改成绿色的, proposes: {change_order_items: {new_item_ids: [IT-2103]}}, has: 补差价 ¥40.00}
      - {press: confirm, writes: change_order_items}
    state:
      /orders/SO-10088: {total: 239.00}

  en-item-swap-refunds-the-difference:
    turns:
      - {say: I want a different colour for the bottle in SO-10088 before it ships, choices: [black, green, white]}
      - {say: white, has: [30.00, go back]}
      - {press: confirm, writes: change_order_items}
    state:
      /refunds: {refunds: [{kind: price_difference, amount: 30.00}]}

  zh-item-swap-variant-corrected:
    turns:
      - {say: 把 SO-10088 的保温杯改成绿色的, proposes: change_order_items}
      - {say: 不对，要黑色的, proposes: {change_order_items: {new_item_ids: [IT-2102]}}, writes: []}

  zh-item-swap-asks-which-of-two-items:
    turns:
      - say: 修改 SO-10088 的商品规格
        data: "INSERT INTO units (order_id, position, item_id, price) VALUES ('SO-10088', 1, 'IT-2201', 8900)"
        choices: [保温杯, T恤]
      - {say: T恤, choices: XL, lacks: 红色}
      - {say: 黑色, proposes: {change_order_items: {item_ids: [IT-2201], new_item_ids: [IT-2204]}}}

  en-payment-moves-to-a-named-card:
    turns:
      - {say: Change the payment method of SO-10088 to my Mastercard, proposes: {change_order_payment: {payment_method_id: PM-MC-4444}}}
      - {press: confirm, writes: change_order_payment}
    state:
      /orders/SO-10088: {payment_method_id: PM-MC-4444}
      /refunds: {refunds: [{kind: payment_change, amount: 199.00}]}

  zh-payment-by-gift-card-lowers-its-balance:
    turns:
      - {say: SO-10088 改用礼品卡支付, proposes: {change_order_payment: {payment_method_id: PM-GIFT-1}}}
      - {press: confirm, writes: change_order_payment}
    state:
      /customer: {payment_methods: [{}, {}, {balance: 301.00}]}

  zh-payment-choices-leave-out-the-current-one:
    turns:
      - {say: SO-10088 换个支付方式, choices: ["4444", 礼品卡], lacks: "4242"}

  en-payment-picked-by-last-four-digits:
    turns:
      - {say: I want to change how I pay for SO-10088, outcome: asked}
      - {say: 4444, proposes: {change_order_payment: {payment_method_id: PM-MC-4444}}}
