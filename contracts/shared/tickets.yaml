# What the shop has no operation for goes to its staff. The contract must also have `get_order`, with its items.

words:
  topic:
    hurry: {en: hurry the delivery, zh: 催促发货和配送}
    reschedule: {en: change the delivery time, zh: 调整配送时间}
    change_contact: {en: change the recipient or phone number, zh: 修改收件人或电话}
    not_received: {en: trace the parcel, zh: 查找包裹}
    charged_twice: {en: check for a double charge, zh: 核查重复扣款}
    price_drop: {en: look into a price adjustment, zh: 核查能否保价}
    withdraw_return: {en: call off the return or exchange, zh: 撤销退换货申请}

tools:
  ask_staff:
    version: 1.0.0
    description: Pass a request about an order to staff. It changes nothing.
    permission: write
    ticket: true
    guard: get_order
    parameters:
      order_id: {type: string, minLength: 1, maxLength: 64}
      topic: {enum: [hurry, reschedule, change_contact, not_received, charged_twice, price_drop, withdraw_return]}
      wish: {type: string, minLength: 1, maxLength: 1000, description: The customer's words.}
    confirm:
      - when: {topic: [charged_twice, price_drop]}
        en: "Ask our staff to {topic} for order {order_id} ({get_order.items[].name}, {get_order.currency}{get_order.total})? They will read: “{wish}”"
        zh: "要请人工客服为订单 {order_id}（{get_order.items[].name}，{get_order.currency}{get_order.total}）{topic}吗？将转告：“{wish}”"
      - when: {get_order.status: shipped, get_order.expected_on: null}
        <<: &standing
          en: "Ask our staff to {topic} for order {order_id} ({get_order.items[].name})? Its status is: {get_order.status}. They will read: “{wish}”"
          zh: "要请人工客服为订单 {order_id}（{get_order.items[].name}）{topic}吗？订单目前{get_order.status}。将转告：“{wish}”"
      - when: {get_order.status: shipped}
        en: "Ask our staff to {topic} for order {order_id} ({get_order.items[].name})? It is on its way, and should arrive on {get_order.expected_on}. They will read: “{wish}”"
        zh: "要请人工客服为订单 {order_id}（{get_order.items[].name}）{topic}吗？订单已发货，预计 {get_order.expected_on} 送达。将转告：“{wish}”"
      - *standing
