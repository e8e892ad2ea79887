# yaml-language-server: $schema=../schemas/evals.schema.json
# Model-written. Cancelling, and the ways of saying yes and no.
evals: 1
set: golden
customer: customer-1
cases:
  en-cancel-by-button-refunds-the-card:
    turns:
      - {say: Cancel SO-10088, routes: orders, proposes: {cancel_order: {order_id: SO-10088}}, has: [199.00, "4242"], writes: []}
      - {press: confirm, writes: cancel_order, has: is cancelled}
    state:
      /orders/SO-10088: {status: cancelled}
      /refunds: {refunds: [{kind: cancellation, amount: 199.00, status: processing}]}

  zh-cancel-by-typed-confirmation:
    turns:
      - {say: 帮我取消 SO-10088, proposes: {cancel_order: {order_id: SO-10088}}, writes: []}
      - {say: 确认, writes: cancel_order, has: 已取消}
    state:
      /orders/SO-10088: {status: cancelled}

  en-reject-button-changes-nothing:
    turns:
      - {say: I want to cancel SO-10088, proposes: cancel_order}
      - {press: reject, writes: [], has: Nothing has changed}

  zh-typed-refusal-closes-the-proposal:
    turns:
      - {say: 取消订单 SO-10088, proposes: cancel_order}
      - {say: 算了, writes: [], proposes: []}
      - {say: 确认, writes: [], has: 没有等待}

  en-cancel-records-ordered-by-mistake:
    turns:
      - {say: "Cancel SO-10088, I ordered it by mistake", proposes: {cancel_order: {order_id: SO-10088, reason: ordered by mistake}}}

  zh-cancel-records-no-longer-needed:
    turns:
      - {say: SO-10088 不想要了，帮我取消, proposes: {cancel_order: {order_id: SO-10088, reason: no longer needed}}}

  en-cancel-it-after-a-lookup:
    turns:
      - {say: "Has SO-10088 shipped?", proposes: []}
      - {say: cancel it, proposes: {cancel_order: {order_id: SO-10088}}}
      - {say: yes, writes: cancel_order}
    state:
      /orders/SO-10088: {status: cancelled}

  zh-cancel-without-id-offers-only-unshipped:
    turns:
      - {say: 我要取消订单, choices: SO-10088, lacks: [SO-10086, SO-10087], proposes: []}

  en-cancel-picks-between-two-unshipped:
    turns:
      - say: I need to cancel an order
        data: "UPDATE orders SET status = 'pending', tracking_number = NULL WHERE id = 'SO-10086'"
        choices: [SO-10086, SO-10088]
        proposes: []
      - {say: the keyboard, proposes: {cancel_order: {order_id: SO-10086}}, has: 459.00}
      - {press: confirm, writes: cancel_order}
    state:
      /orders/SO-10086: {status: cancelled}
      /orders/SO-10088: {status: pending}

  zh-cancel-by-product-name:
    turns:
      - {say: 保温杯那个订单帮我取消, proposes: {cancel_order: {order_id: SO-10088}}}

  en-how-to-cancel-explains-then-takes-a-yes:
    turns:
      - {say: "How do I cancel an order?", has: until it ships, never: "*", proposes: []}
      - {say: yes, choices: SO-10088, writes: []}

  zh-cancel-refunds-a-gift-card-at-once:
    turns:
      - {say: 取消 SO-10088, data: "UPDATE orders SET payment_method_id = 'PM-GIFT-1' WHERE id = 'SO-10088'", has: [礼品卡, 即时到账]}
      - {press: confirm, writes: cancel_order}
    state:
      /refunds: {refunds: [{kind: cancellation, status: refunded}]}

  en-cancel-then-refund-status:
    turns:
      - {say: Cancel SO-10088, proposes: cancel_order}
      - {press: confirm, writes: cancel_order}
      - {say: "Where is my refund?", routes: after_sales, has: [199.00, cancellation]}
    state:
      /orders/SO-10088: {status: cancelled}

  zh-cancel-voids-the-invoice:
    turns:
      - {say: 给 SO-10088 开个人发票, proposes: issue_invoice}
      - {press: confirm, writes: issue_invoice}
      - {say: 取消 SO-10088, proposes: cancel_order}
      - {press: confirm, writes: cancel_order}
    state:
      /orders/SO-10088: {status: cancelled}
      /invoices/INV-5002: {status: void}

  en-yes-may-repeat-the-proposal:
    turns:
      - {say: Cancel SO-10088, proposes: cancel_order}
      - {say: "yes, cancel it please", writes: cancel_order}
    state:
      /orders/SO-10088: {status: cancelled}

  zh-urging-with-the-verb-confirms:
    turns:
      - {say: SO-10087 退货, proposes: request_return}
      - {say: 退吧, writes: request_return}
    state:
      /orders/SO-10087: {status: return_requested}

  en-no-wait-replaces-the-order:
    turns:
      - say: Cancel SO-10088
        data: "UPDATE orders SET status = 'pending', tracking_number = NULL WHERE id = 'SO-10086'"
        proposes: cancel_order
      - {say: "no wait, SO-10086", proposes: {cancel_order: {order_id: SO-10086}}, writes: []}
      - {say: yes, writes: cancel_order}
    state:
      /orders/SO-10086: {status: cancelled}
      /orders/SO-10088: {status: pending}

  zh-two-cancellations-confirmed-together:
    turns:
      - say: 取消 SO-10088 和 SO-10086
        data: "UPDATE orders SET status = 'pending', tracking_number = NULL WHERE id = 'SO-10086'"
        proposes: [cancel_order, cancel_order]
      - {say: 都确认, writes: [cancel_order, cancel_order]}
    state:
      /orders/SO-10086: {status: cancelled}
      /orders/SO-10088: {status: cancelled}

  en-button-still-works-after-a-lookup:
    turns:
      - {say: Cancel SO-10088, proposes: cancel_order}
      - {say: "Where is SO-10086?", has: SF1029384756, writes: []}
      - {press: confirm, writes: cancel_order}
    state:
      /orders/SO-10088: {status: cancelled}

  zh-dont-cancel-withdraws-the-proposal:
    turns:
      - {say: 取消 SO-10088, proposes: cancel_order}
      - {say: 不要取消 SO-10088, proposes: [], writes: []}
      - {press: confirm, writes: []}

  en-conditional-cancel-looks-first:
    turns:
      - say: "Check SO-10088, and if it hasn't shipped, cancel it"
        has: hasn't shipped
        proposes: {cancel_order: {order_id: SO-10088}}
        writes: []

  zh-refusal-then-asking-again:
    turns:
      - {say: 取消 SO-10088, proposes: cancel_order}
      - {press: reject, writes: []}
      - {say: 还是帮我取消 SO-10088 吧, proposes: cancel_order}
      - {press: confirm, writes: cancel_order}
    state:
      /orders/SO-10088: {status: cancelled}
