contract: 1
include: [shared/items.yaml, shared/tickets.yaml]
name: after_sales
version: 1.0.0
title: {en: returns, zh: 退换货}
description: Returns, exchanges, refunds, and damaged, wrong or missing items. Not for unshipped orders or invoices.
instructions: Only a delivered order can be returned or exchanged. Include every item in one request.

words:
  refunds:
    "*":
      en: "• {order_id}, {kind}: {currency}{amount} to your {payment_label}, {progress}{expected}"
      zh: "• {order_id}，{kind}：{currency}{amount} 退回{payment_label}，{progress}{expected}"
  # A list of one date or none, so that it is said only when the shop knows it.
  expected: {"*": {en: ", expected by {expected}", zh: "，预计 {expected} 前到账"}}
  reason: {"": {en: none given, zh: 未说明}}
  instructions:
    "": {en: "Our staff can tell you where to send the items: ask me for a person.", zh: 寄回地址请让我转人工客服为您提供。}
  kind:
    cancellation: {en: cancellation, zh: 取消订单}
    return: {en: return, zh: 退货}
    exchange: {en: exchange, zh: 换货}
    price_difference: {en: price difference, zh: 退差价}
    payment_change: {en: change of payment, zh: 更换支付方式}
    damaged: {en: damaged, zh: 商品损坏}
    wrong: {en: wrong item, zh: 发错商品}
    missing: {en: missing, zh: 少件}
  progress:
    refunded: {en: refunded, zh: 已到账}
    processing: {en: on its way, zh: 退款处理中}
    awaiting_return: {en: waiting for the items to come back, zh: 等待商品寄回}
    under_review: {en: under review, zh: 审核中}

errors:
  not_delivered: {en: "Order {order_id} hasn't been delivered yet.", zh: "订单 {order_id} 还没有签收。"}
  already_cancelled: {en: "Order {order_id} was cancelled.", zh: "订单 {order_id} 已经取消。"}
  after_sales_open: {en: "A return or exchange is already open for order {order_id}.", zh: "订单 {order_id} 已经有退换货申请了。"}
  return_window_closed:
    en: "The time for returning order {order_id} has passed. If something is wrong with it, tell me what, or ask me for a person."
    zh: "订单 {order_id} 已超过退换货期限。如果商品有问题，请告诉我，也可以让我转人工客服。"
  reason_required: {en: The shop needs a reason for this return., zh: 退货需要说明原因。}
  already_reported: {en: A problem has already been reported for that item., zh: 这件商品的问题已经登记过了。}
  refund_method_not_allowed: {en: A refund can only go to the original payment method or to a gift card., zh: 退款只能原路退回或退到礼品卡。}

tools:
  # This adds fields to what the shared tool returns.
  get_order:
    returns:
      items: {from: items, fields: [item_id, name, options, price]}
      expected_on: tracking.expected_on
      delivered_on: tracking.delivered_on

  list_refunds:
    version: 1.0.0
    permission: read
    python: agents.after_sales:list_refunds
    returns:
      refunds:
        from: refunds
        fields: {order_id: order_id, kind: kind, progress: status, amount: amount, currency: currency, payment_label: payment_label, expected: expected}
      to_send: to_send
      instructions: instructions
    progress: {en: Looking up your refunds, zh: 正在查询退款}

  request_return:
    version: 1.0.0
    description: Return items of a delivered order for a refund. Use only when asked to.
    permission: write
    idempotent: true
    guard: name_request
    parameters:
      order_id: &order_id {type: string, minLength: 1, maxLength: 64}
      item_ids: &item_ids {type: array, items: {type: string}, minItems: 1, description: "From get_order; repeat an id for each unit."}
      payment_method_id: {type: string, default: null, description: "A gift card; by default the order's own method."}
      reason: {type: string, maxLength: 300, default: null, description: "The customer's words, if they gave one."}
    python: agents.after_sales:request_return
    returns: [item_names, refund, currency, payment_label, refund_id, "instructions?"]
    preview: {python: "agents.after_sales:preview_return", returns: [item_names, refund, currency, payment_label, "reason?"]}
    confirm:
      - when: {reason: null}
        en: "Return {item_names} from order {order_id}? {currency}{refund} will go to your {payment_label} once we have it back."
        zh: "确认退回订单 {order_id} 的{item_names}吗？收到退货后，{currency}{refund} 将退回{payment_label}。"
      - en: "Return {item_names} from order {order_id}? {currency}{refund} will go to your {payment_label} once we have it back. Your reason: “{reason}”"
        zh: "确认退回订单 {order_id} 的{item_names}吗？收到退货后，{currency}{refund} 将退回{payment_label}。退货原因：“{reason}”"
    ticket:
      unsupported:
        en: "Ask our staff to take back {name_request.names} from order {order_id}? Reason: {reason}."
        zh: "要请人工客服办理订单 {order_id} 的{name_request.names}的退货吗？原因：{reason}。"
    progress: {en: Working out the refund, zh: 正在计算退款}

  request_exchange:
    version: 1.0.0
    description: Exchange items of a delivered order for other variants of the same products.
    permission: write
    idempotent: true
    guard: name_request
    parameters:
      order_id: *order_id
      item_ids: *item_ids
      new_item_ids: {type: array, items: {type: string}, minItems: 1, description: "From get_options, one for each of item_ids."}
      payment_method_id: {type: string, default: null, description: "Settles the difference; by default the order's own."}
    http: {method: POST, url: "/orders/{order_id}/exchange"}
    returns: [item_names, new_item_names, refund_id]
    preview:
      http: {method: POST, url: "/orders/{order_id}/exchange/preview"}
      returns: [item_names, new_item_names, difference, direction, currency, payment_label]
    confirm:
      - when: {direction: charge}
        en: "Exchange {item_names} from order {order_id} for {new_item_names}? Your {payment_label} will be charged {currency}{difference}."
        zh: "确认把订单 {order_id} 的{item_names}换成{new_item_names}吗？需通过{payment_label}补差价 {currency}{difference}。"
      - when: {direction: refund}
        en: "Exchange {item_names} from order {order_id} for {new_item_names}? {currency}{difference} will go back to your {payment_label}."
        zh: "确认把订单 {order_id} 的{item_names}换成{new_item_names}吗？差价 {currency}{difference} 将退回{payment_label}。"
      - en: "Exchange {item_names} from order {order_id} for {new_item_names}? The price is the same."
        zh: "确认把订单 {order_id} 的{item_names}换成{new_item_names}吗？无需补差价。"
    ticket:
      unsupported:
        en: "Ask our staff to exchange {name_request.names} from order {order_id} for “{name_request.new_names}”?"
        zh: "要请人工客服把订单 {order_id} 的{name_request.names}换成“{name_request.new_names}”吗？"

  report_problem:
    version: 1.0.0
    description: Open a claim for items that arrived damaged, were the wrong ones or are missing.
    permission: write
    idempotent: true
    guard: name_request
    parameters:
      order_id: *order_id
      kind: {enum: [damaged, wrong, missing]}
      item_ids: *item_ids
    http: {method: POST, url: "/orders/{order_id}/problem"}
    returns: [item_names, refund, currency, payment_label, refund_id]
    preview: {http: {method: POST, url: "/orders/{order_id}/problem/preview"}, returns: [item_names, refund, currency, payment_label]}
    # Staff see a large claim before it is opened. The amount is in the order's currency.
    approval: {refund: {above: 500}}
    confirm:
      en: "Report {item_names} from order {order_id} ({kind})? If the claim is accepted, {currency}{refund} goes back to your {payment_label}."
      zh: "确认为订单 {order_id} 的{item_names}登记“{kind}”吗？审核通过后，{currency}{refund} 将退回{payment_label}。"
    photos:
      - when: {kind: damaged}
        en: "A photo of the damage helps, but is optional. Attach one before or after you confirm, and our staff will see it."
        zh: "如果方便，请附上损坏处的照片，确认前后都可以，人工客服会查看。"
    ticket:
      unsupported:
        en: "Report {name_request.names} from order {order_id} ({kind}) to our staff?"
        zh: "要向人工客服反馈订单 {order_id} 的{name_request.names}“{kind}”吗？"

  search_policy:
    version: 1.0.0
    description: Search the shop's policy on returns, exchanges and refunds. Not for a particular order.
    permission: read
    knowledge: [knowledge/returns.en.md, knowledge/returns.zh.md]
    progress: {en: Checking our policy, zh: 正在查询规则}

intents:
  return:
    title: {en: Return items, zh: 申请退货}
    examples: examples/after_sales/return.txt
    explain:
      en: "Tell me which delivered items you don't want. You are refunded once they are back with us. Would you like to start a return?"
      zh: 告诉我要退哪些已签收的商品即可，我们收到退货后退款。现在申请退货吗？
    slots:
      order_id: &delivered
        entity: order_id
        ask: {en: "Which order is it from?", zh: 请问是哪个订单？}
        choices: &orders
          tool: list_orders
          with: {status: [delivered], every: true}
          from: orders
          value: order_id
          label: "{order_id} · {item_names}"
          words: item_names
          none:
            en: I can only do this for a delivered order with no return or exchange open, and you have none.
            zh: 只有已签收且没有在退换货的订单才能办理，您目前没有这样的订单。
      item_ids:
        many: true
        ask: {en: "Which items from {order_id} would you like to return?", zh: "订单 {order_id} 要退哪些商品？"}
        choices: &items {tool: get_order, from: items, value: item_id, label: "{name} ({options})", words: name}
      payment_method_id:
        unsaid: first
        ask: {en: "Where should the refund go?", zh: 退款退到哪里？}
        choices: {tool: get_options, from: payment_methods, where: {refundable: true}, value: id, label: label, words: name}
      # It is taken if the request gives one, and asked for only when the shop requires it.
      reason:
        free: true
        unsaid: skip
        label: {en: Reason, zh: 退货原因}
        ask: {en: "What is the reason for the return?", zh: 请问退货原因是什么？}
        pattern:
          - '(?:\bbecause(?: of)? |\breason(?: is|:) ?|因为|(?:原因|理由)[是:] ?)([^,;.!?。]{2,200})'
          # A clause that says what state the goods are in, or how they fail.
          - '\b((?:it|they|one|both|these|those|(?:the|its|their) \w+)(?:.?s|.re| is| are| was| were| arrived| came| got| looks?| feels?| smells?)(?: (?:all|both|a bit|very|too|\w+ly))? (?:chipped|cracked|broken|damaged|scratched|dented|torn|ripped|stained|bent|faded|faulty|defective|leak\w+|flimsy|ugly|uncomfortable|(?:\w+er|(?:more|less) \w+) than|the wrong|not (?:what|as|working))\b[^,;.!?。]{0,100})'
          - '\b((?:it|they|one|both) (?:leaks?|broke|wobbles?|shrank|stopped working|(?:do|does|wo)(?:n.?t| not) (?:work|match|turn on|charge))\b[^,;.!?。]{0,100})'
          - '(有(?:裂[缝纹痕]|划痕|缺口|瑕疵|色差|异味)|[坏破碎裂]了|漏水|掉色|质量(?:不好|太差|有问题))'
          - '\b((?:too (?:big|small|large|tight|loose|long|short|heavy)|(?:do|does|did)(?:n.?t| not) (?:fit|suit me|like (?:it|them))|changed my mind))\b'
          - '(太[大小长短紧松重]了?|不合[适身]|不喜欢|买[错多]了)'
    steps:
      - &has_shipped
        tool: get_order
        require: {status: [shipped, delivered, cancelled, return_requested, exchange_requested]}
        otherwise:
          en: "Order {order_id} hasn't shipped yet. You can ask me to cancel or change it instead."
          zh: "订单 {order_id} 还没有发货，您可以直接让我取消或修改订单。"
      - &is_delivered
        tool: get_order
        require: {status: delivered}
        otherwise:
          en: "Order {order_id} is {status}. I can only do this for a delivered order with no return or exchange open."
          zh: "订单 {order_id} {status}。只有已签收且没有在退换货的订单才能办理。"
    tool: request_return
    reply:
      en: "Your return {refund_id} is open for {item_names}. {currency}{refund} goes to your {payment_label} once we have it back.\n{instructions}"
      zh: "退货申请 {refund_id} 已提交：{item_names}。收到退货后，{currency}{refund} 将退回{payment_label}。\n{instructions}"

  exchange:
    title: {en: Exchange items, zh: 申请换货}
    examples: examples/after_sales/exchange.txt
    explain:
      en: "A delivered item can be exchanged for another size or colour, and you see any difference in price before you confirm. Would you like to start an exchange?"
      zh: 已签收的商品可以换成同款的其他规格，如有差价会在确认前告诉您。现在申请换货吗？
    slots:
      order_id: *delivered
      item_ids:
        many: true
        ask: {en: "Which items from {order_id} would you like to exchange?", zh: "订单 {order_id} 要换哪些商品？"}
        choices: *items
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
    steps: [*has_shipped, *is_delivered, {tool: get_options, with: {action: exchange}}]
    tool: request_exchange
    with: {new_item_ids: "{wish}"}
    reply:
      en: "Your exchange {refund_id} is open: {item_names} for {new_item_names}."
      zh: "换货申请 {refund_id} 已提交：{item_names}换成{new_item_names}。"

  report_problem:
    title: {en: "Report a damaged, wrong or missing item", zh: 反馈损坏、错发或少件}
    examples: examples/after_sales/report_problem.txt
    slots:
      order_id:
        <<: *delivered
        choices:
          <<: *orders
          with: {status: [delivered, return_requested, exchange_requested], every: true}
          none: {en: You have no delivered order that this applies to., zh: 您目前没有可以申请售后的已签收订单。}
      item_ids:
        many: true
        ask: {en: "I'm sorry about that. Which items from {order_id} is it?", zh: "很抱歉。是订单 {order_id} 里的哪些商品？"}
        choices: *items
      kind:
        ask: {en: "What went wrong?", zh: 请问是什么问题？}
        options:
          damaged:
            en: Damaged or faulty
            zh: 损坏或有故障
            words: [damaged, broken, broke, smashed, cracked, chipped, torn, dented, scratched, faulty, defective, work, working, 坏了, 坏的, 损坏, 破损, 破了, 碎了, 裂了, 故障, 不亮, 质量]
          wrong: {en: Not what I ordered, zh: 发错了商品, words: [wrong, incorrect, different, 发错, 寄错, 错发, 不符]}
          missing: {en: Missing from the parcel, zh: 包裹里少件, words: [missing, never, 没收, 少了, 少发, 少件, 漏发, 漏了, 缺少]}
    steps:
      - *has_shipped
      - tool: get_order
        require: {status: [delivered, return_requested, exchange_requested]}
        otherwise:
          en: "Order {order_id} is {status}. I can only open a claim for an order that was delivered."
          zh: "订单 {order_id} {status}。只有已签收的订单才能登记。"
    tool: report_problem
    reply:
      en: "Your claim {refund_id} for {item_names} is under review. If it is accepted, {currency}{refund} goes back to your {payment_label}."
      zh: "已为{item_names}登记售后单 {refund_id}，正在审核。审核通过后，{currency}{refund} 将退回{payment_label}。"

  not_received:
    title: {en: "Marked delivered, but not received", zh: 显示签收但没收到}
    examples: examples/after_sales/not_received.txt
    slots:
      order_id:
        entity: order_id
        ask: {en: "I'm sorry about that. Which order is it?", zh: 很抱歉。请问是哪个订单？}
        choices:
          <<: *orders
          none: {en: None of your orders is marked as delivered., zh: 您目前没有显示已签收的订单。}
    steps:
      - tool: get_order
        require: {status: [delivered, return_requested, exchange_requested]}
        otherwise:
          en: "Order {order_id} ({items[].name}) isn't marked as delivered. Its status is: {status}."
          zh: "订单 {order_id}（{items[].name}）并未显示签收，目前{status}。"
    tool: ask_staff
    with: {topic: not_received, wish: "{said}"}

  charged_twice:
    title: {en: Report a double charge, zh: 反馈重复扣款}
    examples: examples/after_sales/charged_twice.txt
    slots:
      order_id: &any_order
        entity: order_id
        ask: {en: "Which order is it about?", zh: 请问是哪个订单？}
        choices:
          <<: *orders
          with: {every: true}
          label: "{order_id} · {item_names} · {currency}{total}"
          none: {en: You have no orders yet., zh: 您还没有订单。}
    tool: ask_staff
    with: {topic: charged_twice, wish: "{said}"}

  price_drop:
    title: {en: Ask about a price drop, zh: 申请保价}
    examples: examples/after_sales/price_drop.txt
    slots:
      order_id: *any_order
    steps:
      - tool: get_order
        require: {status: [pending, pending_modified, shipped, delivered, return_requested, exchange_requested]}
        otherwise:
          en: "Order {order_id} ({items[].name}) was cancelled, so there is no price to adjust."
          zh: "订单 {order_id}（{items[].name}）已取消，无法申请保价。"
    tool: ask_staff
    with: {topic: price_drop, wish: "{said}"}

  withdraw_return:
    title: {en: Call off a return or exchange, zh: 撤销退换货申请}
    examples: examples/after_sales/withdraw_return.txt
    slots:
      order_id:
        entity: order_id
        ask: {en: "Which order is it about?", zh: 请问是哪个订单？}
        choices:
          <<: *orders
          with: {status: [return_requested, exchange_requested], every: true}
          none: {en: You have no return or exchange open., zh: 您目前没有进行中的退换货申请。}
    steps:
      - tool: get_order
        require: {status: [return_requested, exchange_requested]}
        otherwise:
          en: "Order {order_id} has no return or exchange open. Its status is: {status}."
          zh: "订单 {order_id} 没有进行中的退换货申请，目前{status}。"
    tool: ask_staff
    with: {topic: withdraw_return, wish: "{said}"}

  refund_status:
    title: {en: Check a refund, zh: 查询退款进度}
    examples: examples/after_sales/refund_status.txt
    slots:
      order_id: &refunded
        entity: order_id
        unsaid: skip
        choices: {tool: list_refunds, from: refunds, value: order_id, label: order_id}
    tool: list_refunds
    reply:
      - {when: {refunds: null, order_id: null}, en: You have no refund or return in progress., zh: 您目前没有退款或退换货记录。}
      - {when: {refunds: null}, en: "Order {order_id} has no refund or return.", zh: "订单 {order_id} 没有退款或退换货记录。"}
      - {en: "Here is how things stand:\n{refunds}", zh: "进度如下：\n{refunds}"}

  send_back:
    title: {en: Where to send a return, zh: 退货寄到哪里}
    examples: examples/after_sales/send_back.txt
    slots:
      order_id: *refunded
    tool: list_refunds
    reply:
      - when: {to_send: null}
        en: "I see no return that is waiting to be sent. Ask me to start one, and I'll tell you what to do next."
        zh: 目前没有等待寄回的退货。您可以先让我申请退货，提交后我会告诉您下一步怎么做。
      - {en: "For order {to_send}: {instructions}", zh: "订单 {to_send}：{instructions}"}

  policy:
    title: {en: The returns policy, zh: 退换货规则}
    examples: examples/after_sales/policy.txt
    tool: search_policy
