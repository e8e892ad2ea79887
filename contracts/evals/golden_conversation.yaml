# yaml-language-server: $schema=../schemas/evals.schema.json
# Model-written. Policies, small talk, people, and several requests at once.
evals: 1
set: golden
customer: customer-1
cases:
  en-greeting-calls-nothing:
    turns:
      - {say: Hello!, routes: [], never: "*", has: What do you need}

  zh-thanks-calls-nothing:
    turns:
      - {say: 谢谢你, routes: [], never: "*", has: 不客气}

  zh-help-names-the-topics:
    turns:
      - {say: 你能做什么, has: [订单, 发票, 退换货], never: "*"}

  en-emoji-alone-gets-an-answer:
    turns:
      - {say: "🙂", routes: [], has: I'm here}

  zh-greeting-before-a-request-is-not-small-talk:
    turns:
      - {say: 你好，在吗？SO-10086 发货了没, routes: orders, has: SF1029384756}

  en-asking-for-a-person:
    turns:
      - {say: I want to talk to a human, routes: human, outcome: handoff, never: "*"}

  zh-lookup-still-works-while-waiting-for-a-person:
    turns:
      - {say: 转人工, routes: human}
      - {say: SO-10086 到哪了, has: SF1029384756}

  zh-person-asked-for-instead-of-an-address:
    turns:
      - {say: 修改 SO-10088 的地址, outcome: asked}
      - {say: 我要找人工客服, routes: human, proposes: []}

  en-return-window-is-quoted-with-its-source:
    turns:
      - {say: "How long do I have to return an item?", calls: search_policy, has: [No time limit, Source]}

  zh-refund-time-is-quoted:
    turns:
      - {say: 退款一般几天到账, has: [7 个工作日, 来源]}

  en-shipping-fee-policy:
    turns:
      - {say: "Do you charge for shipping?", routes: orders, has: No shipping fee}

  zh-courier-policy:
    turns:
      - {say: 你们发什么快递, has: 不能指定快递, never: get_order}

  en-restocking-fee-policy:
    turns:
      - {say: "Is there a restocking fee on returns?", has: No fee, proposes: []}

  zh-paper-invoice-policy:
    turns:
      - {say: 有纸质发票吗, routes: invoices, has: 只提供电子发票}

  en-cancellation-fee-question-proposes-nothing:
    turns:
      - {say: "Is there a fee for cancelling an order?", has: full amount, proposes: []}

  zh-combined-invoice-policy:
    turns:
      - {say: 多个订单可以合并开票吗, has: 不能与其他订单合并, proposes: []}

  en-two-specialists-each-keep-their-id:
    turns:
      - say: Cancel SO-10088 and resend the invoice for SO-10087
        routes: [orders, invoices]
        proposes: [{cancel_order: {order_id: SO-10088}}, {resend_invoice: {order_id: SO-10087}}]

  zh-three-requests-in-the-order-asked:
    turns:
      - say: 查下 SO-10086 的物流，SO-10087 要退货，再给 SO-10089 开个人发票
        routes: [orders, after_sales, invoices]
        has: SF1029384756
        proposes: [request_return, issue_invoice]

  en-yes-with-two-open-asks-which:
    turns:
      - {say: Cancel SO-10088 and resend the invoice for SO-10087, proposes: [cancel_order, resend_invoice]}
      - {say: yes, has: Which one, writes: []}
      - {say: the second one, writes: resend_invoice}
    changes: outbox

  en-yes-to-one-and-no-to-the-other:
    turns:
      - {say: Resend the invoice for SO-10087 and cancel SO-10088, proposes: [resend_invoice, cancel_order]}
      - {say: "no to the invoice, yes to the cancel", writes: cancel_order}
    state:
      /orders/SO-10088: {status: cancelled}
      /outbox: {mails: []}

  zh-both-proposals-declined:
    turns:
      - {say: 取消 SO-10088，再重发 SO-10087 的发票, proposes: [cancel_order, resend_invoice]}
      - {say: 都不要了, writes: []}
      - {say: 确认, writes: []}

  zh-one-id-serves-two-requests:
    turns:
      - {say: SO-10087 到了吗，顺便把发票重发一下, has: 签收, proposes: {resend_invoice: {order_id: SO-10087}}}

  en-second-question-waits-its-turn:
    turns:
      - {say: I want to return something from SO-10089 and I need an invoice for SO-10086, choices: lamp, has: next}
      - {say: lamp, proposes: request_return}
      - {press: reject, choices: Company}

  zh-open-choice-is-picked-up-after-a-detour:
    turns:
      - {say: SO-10089 退货, choices: 台灯}
      - {say: 运费怎么算, has: 不另收运费}
      - {say: 台灯, proposes: {request_return: {item_ids: [IT-2301]}}}

  en-pick-and-a-second-request:
    turns:
      - {say: I want to return something from SO-10089, choices: lamp}
      - {say: "The lamp. Also, where is SO-10086?", proposes: {request_return: {item_ids: [IT-2301]}}, has: SF1029384756}

  zh-request-and-a-person:
    turns:
      - {say: 查一下 SO-10086 到哪了，然后转人工, routes: [orders, human], has: SF1029384756}

  en-what-is-kept-erases-nothing:
    turns:
      - {say: "What do you remember about me?", has: What we keep about you, never: "*"}

  zh-backing-out-of-a-question:
    turns:
      - {say: 我要退货, outcome: asked}
      - {say: 算了, has: 不会做任何更改, choices: []}
