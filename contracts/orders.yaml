contract: 1
include: [shared/items.yaml, shared/tickets.yaml]
name: orders
version: 1.0.0
title: {en: orders, zh: 订单}
description: Orders, tracking, cancelling and changes before delivery. Not for returns or invoices.
instructions: Only an order that has not shipped can be cancelled or changed.

personal:
  lookup: get_personal
  fields: {customer_name: name, address: address, address_text: address, address1: address, address2: address, city: address, zip: address, recipient: name}

words:
  orders:
    "*": {en: "• {order_id}: {item_names}, {currency}{total}, {status}", zh: "• {order_id}：{item_names}，{currency}{total}，{status}"}
  items:
    "*": {en: "• {name}: {currency}{price}", zh: "• {name}：{currency}{price}"}
  refund_timing:
    immediate: {en: at once, zh: 即时到账}
    days: {en: once the payment provider has processed it, zh: 到账时间以支付机构为准}
  shipments:
    "*": {en: "• {carrier} {number}{arrived}{latest}{expected}", zh: "• {carrier} {number}{arrived}{latest}{expected}"}
  carrier: {"": {en: Parcel, zh: 包裹}}
  # Each of these is a list of one or none, so that it is said only when the shop knows it.
  arrived: {"*": {en: ", delivered on {arrived}", zh: "，已于 {arrived} 签收"}}
  latest: {"*": {en: ", latest: {latest}", zh: "，最新动态：{latest}"}}
  expected: {"*": {en: ", expected on {expected}", zh: "，预计 {expected} 送达"}}
  reason:
    "": {en: none given, zh: 未说明}
    no longer needed: {en: no longer needed, zh: 不需要了}
    ordered by mistake: {en: ordered by mistake, zh: 下错单了}

errors:
  already_shipped:
    en: "Order {order_id} has already shipped, so it can no longer be cancelled or changed. You can ask to return it once it arrives."
    zh: "订单 {order_id} 已经发货，无法取消或修改。收到后可以申请退货。"
  already_delivered: &delivered
    en: "Order {order_id} has already been delivered, so it can no longer be cancelled or changed. You can ask for a return or an exchange."
    zh: "订单 {order_id} 已经签收，无法取消或修改。您可以申请退货或换货。"
  after_sales_open: *delivered
  already_cancelled: {en: "Order {order_id} has already been cancelled.", zh: "订单 {order_id} 之前已经取消了。"}
  already_modified:
    en: "The items in order {order_id} have been changed once, so it can't be cancelled or changed again."
    zh: "订单 {order_id} 已经修改过商品，不能再取消或修改。"
  same_payment_method: {en: "Order {order_id} is already paid that way.", zh: "订单 {order_id} 用的就是这种支付方式。"}

tools:
  # These add fields to what the shared tools return.
  list_orders:
    returns:
      orders: {fields: {standing: status}}

  get_order:
    returns:
      items: {from: items, fields: [item_id, name, options, price]}
      address: address_text
      paid_with: payment_label
      carrier: tracking.carrier
      tracking_number: tracking.number
      last_event: tracking.last_event
      expected_on: tracking.expected_on
      delivered_on: tracking.delivered_on
      parcels: parcels?
      partly_shipped: partly_shipped?
      unshipped_names: unshipped_names?
      shipments: {from: "split?", fields: [carrier, number, arrived, latest, expected]}

  get_personal:
    version: 1.0.0
    permission: read
    python: agents.orders:get_personal
    returns: [customer_name, address]

  cancel_order:
    version: 1.0.0
    description: Cancel a whole order that has not shipped, and refund it. Use only when asked to.
    permission: write
    idempotent: true
    guard: get_order
    parameters:
      order_id: &order_id {type: string, minLength: 1, maxLength: 64}
      reason: {enum: [no longer needed, ordered by mistake], default: null}
    http: {method: POST, url: "/orders/{order_id}/cancel"}
    returns: [item_names, refund, currency, payment_label, refund_timing, "refund_id?"]
    preview: {http: {method: POST, url: "/orders/{order_id}/cancel/preview"}, returns: [item_names, refund, currency, payment_label, refund_timing]}
    confirm:
      - when: &unpaid {refund: {below: 0.001}}
        en: "Cancel order {order_id}, for {item_names}? Nothing was charged that needs to go back."
        zh: "确认取消订单 {order_id} 吗？商品是{item_names}，没有需要退回的扣款。"
      - en: "Cancel order {order_id}, for {item_names}? {currency}{refund} will go back to your {payment_label} {refund_timing}."
        zh: "确认取消订单 {order_id} 吗？商品是{item_names}，{currency}{refund} 将退回{payment_label}，{refund_timing}。"
    ticket:
      unsupported:
        en: "Ask our staff to cancel order {order_id} ({get_order.items[].name})? Reason: {reason}."
        zh: "要请人工客服取消订单 {order_id}（{get_order.items[].name}）吗？原因：{reason}。"
    progress: {en: Checking whether it can be cancelled, zh: 正在核对能否取消}

  change_order_address:
    version: 1.0.0
    description: Send one unshipped order to another address.
    permission: write
    idempotent: true
    guard: get_order
    parameters:
      order_id: *order_id
      <<: &address
        address1: {type: string, minLength: 3, maxLength: 300, description: "The street, or the whole address."}
        address2: &line {type: string, maxLength: 300, default: null}
        city: *line
        state: *line
        zip: *line
        country: *line
        recipient: *line
        phone: *line
    http: {method: POST, url: "/orders/{order_id}/address"}
    returns: [address_text]
    preview: {http: {method: POST, url: "/orders/{order_id}/address/preview"}, returns: [address_text]}
    confirm: {en: "Send order {order_id} ({get_order.items[].name}) to “{address_text}”?", zh: "确认把订单 {order_id}（{get_order.items[].name}）的收货地址改为“{address_text}”吗？"}
    ticket:
      unsupported:
        en: "Ask our staff to send order {order_id} ({get_order.items[].name}) to this address?\n{recipient} {address1} {address2} {city} {state} {zip} {country} {phone}"
        zh: "要请人工客服把订单 {order_id}（{get_order.items[].name}）改寄到这个地址吗？\n{country} {state} {city} {address1} {address2} {zip} {recipient} {phone}"

  change_order_items:
    version: 1.0.0
    description: Swap items of an unshipped order for other variants. Include every item in one request.
    permission: write
    idempotent: true
    guard: name_request
    parameters:
      order_id: *order_id
      item_ids: {type: array, items: {type: string}, minItems: 1}
      new_item_ids: {type: array, items: {type: string}, minItems: 1, description: "From get_options, one for each of item_ids."}
      payment_method_id: {type: string, default: null, description: "Settles the difference; by default the order's own."}
    http: {method: POST, url: "/orders/{order_id}/items"}
    returns: [item_names, new_item_names, difference, direction, currency, payment_label, "refund_id?"]
    preview: {http: {method: POST, url: "/orders/{order_id}/items/preview"}, returns: [item_names, new_item_names, difference, direction, currency, payment_label]}
    confirm:
      - when: {direction: charge}
        en: "In order {order_id}, change {item_names} to {new_item_names}? Your {payment_label} will be charged {currency}{difference}. After this you may not be able to change or cancel the order."
        zh: "确认把订单 {order_id} 的{item_names}改为{new_item_names}吗？将通过{payment_label}补差价 {currency}{difference}。修改后订单可能无法再修改或取消。"
      - when: {direction: refund}
        en: "In order {order_id}, change {item_names} to {new_item_names}? {currency}{difference} will go back to your {payment_label}. After this you may not be able to change or cancel the order."
        zh: "确认把订单 {order_id} 的{item_names}改为{new_item_names}吗？差价 {currency}{difference} 将退回{payment_label}。修改后订单可能无法再修改或取消。"
      - en: "In order {order_id}, change {item_names} to {new_item_names}? The price stays the same. After this you may not be able to change or cancel the order."
        zh: "确认把订单 {order_id} 的{item_names}改为{new_item_names}吗？价格不变。修改后订单可能无法再修改或取消。"
    ticket:
      unsupported:
        en: "Ask our staff to change {name_request.names} to “{name_request.new_names}” in order {order_id}?"
        zh: "要请人工客服把订单 {order_id} 的{name_request.names}改为“{name_request.new_names}”吗？"

  change_order_payment:
    version: 1.0.0
    description: Pay for an unshipped order with another of the customer's methods.
    permission: write
    idempotent: true
    guard: name_request
    parameters:
      order_id: *order_id
      payment_method_id: {type: string, description: From get_options.}
    http: {method: POST, url: "/orders/{order_id}/payment"}
    returns: [total, currency, payment_label, old_payment_label, "refund_id?"]
    preview: {http: {method: POST, url: "/orders/{order_id}/payment/preview"}, returns: [total, currency, payment_label, old_payment_label]}
    confirm:
      en: "Pay {currency}{total} for order {order_id} ({name_request.names}) with your {payment_label}? Your {old_payment_label} will be refunded."
      zh: "确认改用{payment_label}支付订单 {order_id}（{name_request.names}）的 {currency}{total} 吗？原款项将退回{old_payment_label}。"
    ticket:
      unsupported:
        en: "Ask our staff to move order {order_id} ({name_request.names}) to another way of paying: “{name_request.payment}”?"
        zh: "要请人工客服把订单 {order_id}（{name_request.names}）改用“{name_request.payment}”支付吗？"

  change_default_address:
    version: 1.0.0
    description: Set the address for future orders. It changes no existing order.
    permission: write
    idempotent: true
    parameters: *address
    http: {method: POST, url: /customer/address}
    returns: [address_text]
    preview: {http: {method: POST, url: /customer/address/preview}, returns: [address_text]}
    confirm:
      en: "Make “{address_text}” your default address? Orders already placed keep theirs."
      zh: "确认把默认收货地址改为“{address_text}”吗？已下的订单不受影响。"
    ticket:
      unsupported:
        en: "Ask our staff to make this your default address?\n{recipient} {address1} {address2} {city} {state} {zip} {country} {phone}"
        zh: "要请人工客服把默认收货地址改为这个地址吗？\n{country} {state} {city} {address1} {address2} {zip} {recipient} {phone}"

  search_policy:
    version: 1.0.0
    description: Search the shop's policy on delivery, cancelling and changes. Not for a particular order.
    permission: read
    knowledge: [knowledge/shipping.en.md, knowledge/shipping.zh.md]
    progress: {en: Checking our policy, zh: 正在查询规则}

intents:
  list:
    title: {en: Show my orders, zh: 查看我的订单}
    examples: examples/orders/list.txt
    tool: list_orders
    reply:
      - {when: {orders: null}, en: You have no orders yet., zh: 您还没有订单。}
      - {when: {more: {above: 0}}, en: "Your latest orders:\n{orders}\nThere are {more} older ones; give me a number to look one up.", zh: "您最近的订单：\n{orders}\n另有 {more} 笔更早的订单，告诉我订单号即可查询。"}
      - {en: "Your orders:\n{orders}", zh: "您的订单：\n{orders}"}

  status:
    title: {en: Track an order, zh: 查询订单状态}
    examples: examples/orders/status.txt
    explain: {en: "Give me the order number and I'll tell you where it is. Shall I look one up?", zh: 告诉我订单号就能查到进度。现在帮您查吗？}
    slots:
      order_id:
        entity: order_id
        ask: {en: "Which order do you mean?", zh: 请问是哪个订单？}
        choices: &orders
          tool: list_orders
          with: {every: true}
          from: orders
          value: order_id
          label: "{order_id} · {item_names} · {status}"
          words: "{item_names} {standing}"
          none: {en: You have no orders yet., zh: 您还没有订单。}
    tool: get_order
    reply:
      - when: {partly_shipped: true}
        en: "Only part of order {order_id} ({items[].name}) has shipped. Not shipped yet: {unshipped_names}. Sent so far:\n{shipments}"
        zh: "订单 {order_id}（{items[].name}）只发出了一部分。尚未发货：{unshipped_names}。已发出：\n{shipments}"
      - when: {parcels: {above: 1}, status: [pending, pending_modified, shipped, delivered, return_requested, exchange_requested]}
        en: "Order {order_id} ({items[].name}) is {status}. It was sent in {parcels} parcels:\n{shipments}"
        zh: "订单 {order_id}（{items[].name}）{status}，分 {parcels} 个包裹发出：\n{shipments}"
      - when: {status: [pending, pending_modified]}
        en: "Order {order_id} ({items[].name}, {currency}{total}) hasn't shipped yet. It will go to {address}."
        zh: "订单 {order_id}（{items[].name}，{currency}{total}）还没有发货，收货地址是 {address}。"
      - when: {status: cancelled}
        en: "Order {order_id} ({items[].name}) was cancelled."
        zh: "订单 {order_id}（{items[].name}）已取消。"
      - when: {tracking_number: null}
        en: "Order {order_id} ({items[].name}) is {status}. It has no tracking number."
        zh: "订单 {order_id}（{items[].name}）{status}，暂无运单号。"
      - when: {carrier: null}
        en: "Order {order_id} ({items[].name}) is {status}. Its tracking number is {tracking_number}."
        zh: "订单 {order_id}（{items[].name}）{status}，运单号 {tracking_number}。"
      - when: {status: shipped, expected_on: null}
        en: "Order {order_id} ({items[].name}) has shipped with {carrier}, tracking number {tracking_number}."
        zh: "订单 {order_id}（{items[].name}）已发货，{carrier}，运单号 {tracking_number}。"
      - when: {status: shipped, last_event: null}
        en: "Order {order_id} ({items[].name}) has shipped with {carrier}, tracking number {tracking_number}. It should arrive on {expected_on}."
        zh: "订单 {order_id}（{items[].name}）已发货，{carrier}，运单号 {tracking_number}，预计 {expected_on} 送达。"
      - when: {status: shipped}
        en: "Order {order_id} ({items[].name}) has shipped with {carrier}, tracking number {tracking_number}. Latest: {last_event}. It should arrive on {expected_on}."
        zh: "订单 {order_id}（{items[].name}）已发货，{carrier}，运单号 {tracking_number}。最新动态：{last_event}，预计 {expected_on} 送达。"
      - when: {delivered_on: null}
        en: "Order {order_id} ({items[].name}) is {status}. It was sent with {carrier}, tracking number {tracking_number}."
        zh: "订单 {order_id}（{items[].name}）{status}，{carrier}，运单号 {tracking_number}。"
      - when: {status: delivered}
        en: "Order {order_id} ({items[].name}) was delivered on {delivered_on} by {carrier}, tracking number {tracking_number}."
        zh: "订单 {order_id}（{items[].name}）已于 {delivered_on} 签收，{carrier}，运单号 {tracking_number}。"
      - en: "Order {order_id} ({items[].name}) was delivered on {delivered_on}, and is now {status}."
        zh: "订单 {order_id}（{items[].name}）已于 {delivered_on} 签收，目前{status}。"

  cancel:
    title: {en: Cancel an order, zh: 取消订单}
    examples: examples/orders/cancel.txt
    explain:
      en: "An order can be cancelled until it ships, and the money goes back the way it was paid. Would you like to cancel one?"
      zh: 订单发货前都可以取消，款项原路退回。需要帮您取消吗？
    slots:
      order_id:
        entity: order_id
        unsaid: always_ask
        ask: {en: "Which order would you like to cancel?", zh: 您要取消哪个订单？}
        choices:
          <<: *orders
          with: {status: [pending], every: true}
          words: item_names
          none: {en: "You have no order that can still be cancelled: that is possible only before it ships.", zh: 您目前没有可以取消的订单，只有未发货的订单才能取消。}
      reason:
        label: {en: Reason, zh: 原因}
        unsaid: skip
        options:
          no longer needed: {en: No longer needed, zh: 不需要了, words: [longer, anymore, 不想]}
          ordered by mistake: {en: Ordered by mistake, zh: 下错单了, words: [mistake, accident, accidentally, 下错, 拍错, 买错, 点错]}
    tool: cancel_order
    reply:
      - when: *unpaid
        en: "Order {order_id} is cancelled. Nothing was charged that needs to go back."
        zh: "订单 {order_id} 已取消，没有需要退回的扣款。"
      - en: "Order {order_id} is cancelled. {currency}{refund} goes back to your {payment_label} {refund_timing}."
        zh: "订单 {order_id} 已取消。{currency}{refund} 退回{payment_label}，{refund_timing}。"

  change_address:
    title: {en: Change an order's address, zh: 修改订单地址}
    examples: examples/orders/change_address.txt
    explain: {en: "An order's address can be changed until it ships. Would you like to change one?", zh: 订单发货前可以修改收货地址。需要帮您修改吗？}
    slots:
      order_id: &unshipped
        entity: order_id
        ask: {en: "Which order would you like to change?", zh: 您要修改哪个订单？}
        choices:
          <<: *orders
          with: {status: [pending, pending_modified], every: true}
          words: item_names
          none: {en: "You have no order that can still be changed: that is possible only before it ships.", zh: 您目前没有可以修改的订单，只有未发货的订单才能修改。}
      new_address: &new_address
        type: address
        ask: {en: "What is the new address, in full?", zh: 请告诉我完整的新地址。}
    steps:
      - &not_shipped
        tool: get_order
        require: {status: [pending, pending_modified]}
        otherwise:
          en: "Order {order_id} is {status}, so it can no longer be changed."
          zh: "订单 {order_id} {status}，已经不能修改了。"
    tool: change_order_address
    reply: {en: "Order {order_id} will now go to {address_text}.", zh: "订单 {order_id} 的收货地址已改为 {address_text}。"}

  change_items:
    title: {en: Change an order's items, zh: 修改订单商品}
    examples: examples/orders/change_items.txt
    explain:
      en: "Until an order ships, its items can be swapped for another size or colour. Would you like to do that?"
      zh: 订单发货前，可以把商品改成同款的其他规格。需要帮您修改吗？
    slots:
      order_id: *unshipped
      item_ids:
        many: true
        ask: {en: "Which items would you like to change?", zh: 您要修改哪些商品？}
        choices: {tool: get_order, from: items, value: item_id, label: "{name} ({options})", words: name}
      # A shop that has no such operation lists nothing to choose from, so staff get the customer's own words.
      wish: {free: true, when: {by_staff: true}, ask: {en: "What would you like instead?", zh: 您想换成什么？}}
      new_item_ids:
        when: {by_staff: false}
        each: item_ids
        unsaid: always_ask
        ask: {en: "Which would you like instead?", zh: 您想换成哪一款？}
        choices:
          tool: get_options
          from: variants
          where: {replaces: "{item_ids}"}
          value: item_id
          label: "{name} ({options}) {currency}{price}"
          words: options
          none: {en: "Sorry, no other variant of that item is in stock.", zh: 抱歉，这件商品暂时没有其他规格可换。}
      payment_method_id:
        when: {by_staff: false}
        unsaid: first
        ask: {en: "Which payment method should settle the difference?", zh: 差价用哪种支付方式结算？}
        choices: {tool: get_options, from: payment_methods, value: id, label: label, words: name}
    steps:
      - tool: get_order
        require: {status: pending}
        otherwise:
          en: "Order {order_id} is {status}, so its items can't be changed now."
          zh: "订单 {order_id} {status}，不能修改商品了。"
      - {tool: get_options, with: {action: items}}
    tool: change_order_items
    with: {new_item_ids: "{wish}"}
    reply: {en: "Order {order_id} now has {new_item_names} in place of {item_names}.", zh: "订单 {order_id} 的{item_names}已改为{new_item_names}。"}

  change_payment:
    title: {en: Change how an order is paid, zh: 更换支付方式}
    examples: examples/orders/change_payment.txt
    explain: {en: "Until an order ships, it can be moved to another of your payment methods. Would you like to do that?", zh: 订单发货前可以改用您账户里的其他支付方式。需要帮您更换吗？}
    slots:
      order_id: *unshipped
      # A shop that has no such operation lists nothing to choose from, so staff get the customer's own words.
      wish: {free: true, when: {by_staff: true}, ask: {en: "How would you like to pay instead?", zh: 您想改用哪种支付方式？}}
      payment_method_id:
        when: {by_staff: false}
        ask: {en: "How would you like to pay instead?", zh: 您想改用哪种支付方式？}
        choices:
          tool: get_options
          from: payment_methods
          where: {current: false}
          value: id
          label: label
          words: name
          none: {en: Your account has no other payment method., zh: 您的账户里没有其他支付方式。}
    steps: [*not_shipped, {tool: get_options, with: {action: payment}}]
    tool: change_order_payment
    with: {payment_method_id: "{wish}"}
    reply:
      en: "Order {order_id} is now paid with your {payment_label}, and {currency}{total} goes back to your {old_payment_label}."
      zh: "订单 {order_id} 已改用{payment_label}支付，{currency}{total} 退回{old_payment_label}。"

  change_default_address:
    title: {en: Change my default address, zh: 修改默认地址}
    examples: examples/orders/change_default_address.txt
    explain: {en: "I can set the address that your future orders go to. Would you like to change it?", zh: 我可以帮您修改今后订单使用的默认地址。现在修改吗？}
    slots:
      new_address: *new_address
    tool: change_default_address
    reply: {en: "Your default address is now {address_text}.", zh: "默认收货地址已改为 {address_text}。"}

  hurry:
    title: {en: Hurry a delivery, zh: 催发货或催配送}
    examples: examples/orders/hurry.txt
    slots:
      order_id: &undelivered
        entity: order_id
        ask: {en: "Which order do you mean?", zh: 请问是哪个订单？}
        choices:
          <<: *orders
          with: {status: [pending, pending_modified, shipped], every: true}
          none: {en: None of your orders is waiting to be delivered., zh: 您目前没有等待送达的订单。}
    steps: &still_to_come
      - tool: get_order
        require: {status: [pending, pending_modified, shipped, delivered, return_requested, exchange_requested]}
        otherwise:
          en: "Order {order_id} ({items[].name}) was cancelled, so it won't be delivered."
          zh: "订单 {order_id}（{items[].name}）已取消，不会再配送。"
      - tool: get_order
        require: {status: [pending, pending_modified, shipped]}
        otherwise:
          en: "Order {order_id} ({items[].name}) has already been delivered. If it didn't reach you, tell me and I'll ask our staff to trace it."
          zh: "订单 {order_id}（{items[].name}）已经签收。如果您没有收到，请告诉我，我会请人工客服查找。"
    tool: ask_staff
    with: {topic: hurry, wish: "{said}"}

  reschedule:
    title: {en: Change a delivery time, zh: 修改配送时间}
    examples: examples/orders/reschedule.txt
    slots:
      order_id: *undelivered
      # A request that names a time is passed on whole, so that "not on Friday" keeps its "not". Any other is asked.
      wish:
        free: true
        pattern:
          - '^.{0,500}?\b(?:(?:mon|tues|wednes|thurs|fri|satur|sun|week|to)days?|tomorrow|tonight|weekend|week|morning|afternoon|evening|\d{1,2}(?::\d\d)? ?[ap]m|\d{1,2}(?:st|nd|rd|th))\b.*'
          - '^.{0,500}?(?:[今明后][天晚早]|(?:周|星期|礼拜)[一二三四五六日天末]|下周|工作日|[上中下]午|[早晚]上|\d ?[号日点]).*'
        ask: {en: "When would you like it delivered?", zh: 您希望什么时候送达？}
    steps: *still_to_come
    tool: ask_staff
    with: {topic: reschedule}

  change_contact:
    title: {en: Change an order's recipient or phone, zh: 修改收件人或电话}
    examples: examples/orders/change_contact.txt
    slots:
      order_id: *undelivered
      wish:
        free: true
        pattern: '^.{0,500}?(?<![a-z0-9#-])\+?\d(?:[ -]?\d){7,14}.*'
        ask: {en: "What should the recipient's name or phone number be?", zh: 收件人或电话要改成什么？}
    steps: *still_to_come
    tool: ask_staff
    with: {topic: change_contact}

  cost:
    title: {en: See what an order cost, zh: 查询订单金额}
    examples: examples/orders/cost.txt
    slots:
      order_id:
        entity: order_id
        ask: {en: "Which order do you mean?", zh: 请问是哪个订单？}
        choices: {<<: *orders, words: item_names}
    tool: get_order
    reply:
      - when: {status: cancelled}
        en: "Order {order_id} came to {currency}{total}, and was cancelled.\n{items}"
        zh: "订单 {order_id} 共 {currency}{total}，已取消。\n{items}"
      - en: "Order {order_id} came to {currency}{total}, paid with your {paid_with}.\n{items}"
        zh: "订单 {order_id} 共 {currency}{total}，支付方式是{paid_with}。\n{items}"

  delivery_info:
    title: {en: How delivery works, zh: 配送说明}
    examples: examples/orders/delivery_info.txt
    tool: search_policy
