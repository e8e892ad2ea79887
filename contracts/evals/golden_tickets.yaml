# yaml-language-server: $schema=../schemas/evals.schema.json
# Model-written. Requests that the shop has no operation for, and that go to its staff.
evals: 1
set: golden
customer: customer-1
cases:
  en-hurry-says-where-the-order-is:
    turns:
      - {say: Please hurry up my keyboard order, proposes: {ask_staff: {order_id: SO-10086, topic: hurry}}, has: on its way}
      - {press: confirm, has: [staff, Nothing has been changed]}

  zh-delivered-order-is-not-hurried:
    turns:
      - {say: 帮我催一下 SO-10087, has: 已经签收, proposes: []}

  en-reschedule-asks-when:
    turns:
      - {say: I need to reschedule the delivery of SO-10086, outcome: asked}
      - {say: Saturday morning, proposes: {ask_staff: {topic: reschedule}}, has: Saturday morning}

  en-reschedule-keeps-the-whole-wish:
    turns:
      - {say: "Reschedule the delivery of SO-10086 to after Friday", proposes: {ask_staff: {topic: reschedule}}, has: after Friday}

  zh-new-phone-number:
    turns:
      - {say: SO-10088 的收货电话改成 13800138000, proposes: {ask_staff: {topic: change_contact}}, has: "13800138000"}

  en-delivered-but-not-received:
    turns:
      - {say: SO-10087 says delivered but I never got it, proposes: {ask_staff: {topic: not_received}}}

  zh-charged-twice:
    turns:
      - {say: SO-10088 重复扣款了, proposes: {ask_staff: {topic: charged_twice}}, has: "199.00"}

  zh-price-drop:
    turns:
      - {say: 耳机刚买就降价了，申请保价, proposes: {ask_staff: {order_id: SO-10087, topic: price_drop}}}

  en-what-an-order-cost:
    turns:
      - {say: "How much did SO-10089 cost?", has: ["297.00", lamp], proposes: []}

  zh-order-picked-by-how-it-stands:
    turns:
      - {say: 还在路上的那个订单到哪了, has: SF1029384756}

  en-an-open-return-is-called-off-by-staff:
    turns:
      - {say: Return the lamp from SO-10089, proposes: request_return}
      - {press: confirm, writes: request_return}
      - {say: cancel my return, proposes: {ask_staff: {order_id: SO-10089, topic: withdraw_return}}}
    changes: [orders, refunds, units]

  zh-no-return-to-call-off:
    turns:
      - {say: 取消退货, has: 没有进行中的退换货, proposes: []}
