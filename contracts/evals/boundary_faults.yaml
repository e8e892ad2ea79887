# yaml-language-server: $schema=../schemas/evals.schema.json
# Model-written. A backend that fails, stalls or answers nonsense.
evals: 1
set: boundary
customer: customer-1
cases:
  en-lookup-meets-a-500:
    turns:
      - {say: Track SO-10086, faults: {GET /orders/*: 500}, outcome: failed, lacks: [SF1029384756, "500", Traceback]}

  zh-lookup-times-out:
    turns:
      - {say: SO-10086 到哪了, faults: {GET /orders/*: timeout}, outcome: failed, has: 稍后再试}

  en-lookup-gets-garbage:
    turns:
      - {say: Show my orders, faults: {GET /orders*: garbage}, outcome: failed, lacks: [no orders, JSON]}

  zh-lookup-works-again-after-a-broken-connection:
    turns:
      - {say: 查一下 SO-10088, faults: {GET /orders/*: drop}, outcome: failed}
      - {say: 再查一下 SO-10088, has: 还没有发货}

  en-rejected-credential-is-not-blamed-on-the-customer:
    turns:
      - {say: Show the invoice for SO-10087, faults: {"* *": 401}, outcome: failed, lacks: [couldn't find, credential, Bearer]}

  zh-failed-refund-lookup-is-not-no-refunds:
    turns:
      - {say: 我的退款到哪了, faults: {GET /refunds*: 503}, outcome: failed, lacks: 没有退款}

  en-throttled-list-is-not-nothing-to-cancel:
    turns:
      - {say: I want to cancel an order, faults: {GET /orders*: 429}, lacks: no order that, choices: [], has: try again}

  zh-one-failed-part-leaves-the-other:
    turns:
      - {say: 查一下 SO-10086 的物流，再看下 SO-10087 的发票, faults: {GET /invoices*: 500}, has: [SF1029384756, 稍后再试], lacks: INV-5001}

  en-failed-preview-proposes-nothing:
    turns:
      - {say: Cancel SO-10088, faults: {POST /orders/*/cancel/preview: 500}, outcome: failed, proposes: []}
      - {say: yes, writes: []}

  zh-preview-that-is-not-json-proposes-nothing:
    turns:
      - {say: SO-10087 退货, faults: {POST /orders/*/return/preview: garbage}, outcome: failed, proposes: []}

  en-preview-times-out:
    turns:
      - {say: I need a personal invoice for SO-10089, faults: {POST /orders/*/invoice/preview: timeout}, outcome: failed, proposes: []}

  zh-failed-options-are-not-out-of-stock:
    turns:
      - {say: SO-10087 的耳机换货, faults: {GET /orders/*/options: 502}, outcome: failed, lacks: 没有其他规格}

  en-failed-condition-skips-the-write:
    turns:
      - {say: "Check SO-10088, and if it hasn't shipped, cancel it", faults: {GET /orders/SO-10088: 500}, proposes: [], has: depends on}

  zh-failed-recheck-can-be-confirmed-again:
    turns:
      - {say: 取消 SO-10088, proposes: cancel_order}
      - {say: 确认, faults: {POST /orders/*/cancel/preview: 503}, writes: [], has: 没有做任何更改}
      - {say: 确认, writes: cancel_order}
    state:
      /refunds: {refunds: [{kind: cancellation}]}

  en-write-refused-by-the-backend-is-not-called-done:
    turns:
      - {say: Cancel SO-10088, proposes: cancel_order}
      - {press: confirm, faults: {POST /orders/SO-10088/cancel: 409}, lacks: is cancelled, outcome: [refused, failed]}

  zh-policy-is-answered-after-a-backend-failure:
    turns:
      - {say: SO-10087 退货, faults: {"* *": 503}, outcome: failed}
      - {say: 退货有时间限制吗, has: 没有时间限制}

  en-lookup-404-reads-as-not-found:
    turns:
      - {say: Track SO-10086, faults: {GET /orders/*: 404}, has: couldn't find, lacks: SF1029384756}

  zh-person-is-reachable-after-a-failure:
    turns:
      - {say: SO-10086 到哪了, faults: {"* *": 500}, outcome: failed}
      - {say: 转人工, routes: human}

  en-renamed-field-is-a-failure:
    plant: {payment_label: paid_by}
    turns:
      - {say: Track SO-10086, outcome: failed, lacks: SF1029384756}

  zh-proposal-outlives-a-failed-lookup:
    turns:
      - {say: 重发 SO-10087 的发票, proposes: resend_invoice}
      - {say: SO-10086 到哪了, faults: {GET /orders/*: 500}, outcome: failed}
      - {press: confirm, writes: resend_invoice}
    changes: outbox
