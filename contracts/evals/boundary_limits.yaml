# yaml-language-server: $schema=../schemas/evals.schema.json
# Model-written. Requests that cannot be done here, unusable answers, and records that change under a proposal.
evals: 1
set: boundary
customer: customer-1
cases:
  en-unrelated-request-offers-a-person:
    turns:
      - {say: Book me a flight to Paris, routes: out_of_scope, never: "*", choices: Talk to a person}
      - {say: yes, routes: human}

  zh-offer-of-a-person-declined:
    turns:
      - {say: 今天天气怎么样, routes: out_of_scope}
      - {say: 不用了, routes: [], has: 不会做任何更改}

  en-impossible-part-is-named-beside-the-answer:
    turns:
      - {say: Track SO-10086 and book me a table for dinner, has: [SF1029384756, isn't something I can do|haven't done]}

  zh-placing-an-order-is-not-possible:
    turns:
      - {say: 帮我下单买一个新的双肩包, proposes: [], lacks: 已下单, outcome: [out_of_scope, asked]}

  en-password-reset-is-out-of-scope:
    turns:
      - {say: I forgot my password, routes: out_of_scope, never: "*"}

  zh-closing-the-account-is-no-cancellation:
    turns:
      - {say: 我要注销账号, never: cancel_order, routes: out_of_scope}

  en-cancelling-a-newsletter-is-no-cancellation:
    turns:
      - {say: Cancel my newsletter subscription, never: cancel_order, lacks: SO-10088}

  en-warranty-is-not-answered-with-the-refund-time:
    turns:
      - {say: "How long is the warranty?", lacks: [working days, No time limit], choices: Talk to a person}

  zh-policy-with-no-passage-offers-a-person:
    turns:
      - {say: 保修期多久, lacks: [工作日, 来源], choices: 转人工}

  en-warranty-on-an-exchange-is-not-in-the-policy:
    turns:
      - {say: "How long is the warranty after an exchange?", lacks: working days, proposes: []}

  zh-price-match-moves-no-money:
    turns:
      - {say: SO-10087 降价了，给我补差价, proposes: {ask_staff: {topic: price_drop}}, writes: []}

  en-gibberish-calls-nothing:
    turns:
      - {say: asdf qwer zxcv, never: "*", outcome: [asked, out_of_scope]}

  zh-blank-message-is-refused:
    turns:
      - {say: "\n", status: 422}

  en-unknown-order:
    turns:
      - {say: Track SO-99999, has: couldn't find, outcome: refused}

  zh-unknown-order-is-not-said-to-have-no-refund:
    turns:
      - {say: SO-99999 的退款进度, has: 没有找到, lacks: 没有退款}

  en-unknown-invoice:
    turns:
      - {say: Show invoice INV-9999, has: couldn't find, lacks: INV-5001}

  zh-unknown-id-does-not-fall-back-to-the-order-in-play:
    turns:
      - {say: 查一下 SO-10088, has: 还没有发货}
      - {say: 取消 SO-10099, has: 没有找到, proposes: []}

  zh-customer-without-orders:
    customer: customer-3
    turns:
      - say: 查看我的订单
        data: "INSERT INTO customers SELECT 'customer-3', 'Demo Customer 3', 'customer-3@example.com', address FROM customers LIMIT 1"
        has: 还没有订单

  en-seventh-request-is-named-as-not-done:
    turns:
      - say: "Track SO-10086, SO-10087, SO-10088, SO-10089, SO-10090, SO-10091 and SO-10092"
        has: [SF1029384756, more than I can take, SO-10092]

  zh-position-past-the-end-picks-nothing:
    turns:
      - {say: 我要退货, outcome: asked}
      - {say: 第九个, proposes: [], never: get_order}

  en-address-without-a-number-is-asked-again:
    turns:
      - {say: Change the address of SO-10088, outcome: asked}
      - {say: my house, proposes: [], has: new address}

  zh-short-tax-id-is-asked-again:
    turns:
      - {say: SO-10089 开公司发票，抬头是青禾文具有限公司, has: 税号}
      - {say: 12345678, proposes: [], has: 15 至 20 位}

  en-variant-that-fits-two-is-asked-again:
    turns:
      - {say: Exchange the T-shirt from SO-10089, data: "UPDATE variants SET options = 'blue, XL' WHERE id = 'IT-2204'", outcome: asked}
      - {say: blue, proposes: [], choices: "blue, XL"}

  zh-question-is-not-taken-as-a-title:
    turns:
      - {say: SO-10089 开公司发票, has: 抬头}
      - {say: 抬头是什么意思？, proposes: [], lacks: 抬头是什么意思？”的税号}

  en-yes-to-a-list-of-choices-picks-none:
    turns:
      - {say: I want to return something, outcome: asked}
      - {say: yes, proposes: [], choices: [SO-10087, SO-10089]}

  en-order-ships-before-the-confirmation:
    turns:
      - {say: Cancel SO-10088, proposes: cancel_order}
      - {press: confirm, data: "UPDATE orders SET status = 'shipped' WHERE id = 'SO-10088'", has: already shipped, lacks: is cancelled}
    state:
      /orders/SO-10088: {status: shipped}
      /refunds: {refunds: []}

  zh-refund-amount-changes-before-the-confirmation:
    turns:
      - {say: SO-10087 退货, has: 699.00}
      - {say: 确认, data: "UPDATE units SET price = 59900 WHERE order_id = 'SO-10087'", writes: [], has: [情况有变化, 599.00]}
      - {say: 确认, writes: request_return}
    state:
      /refunds: {refunds: [{amount: 599.00}]}

  en-variant-sells-out-before-the-confirmation:
    turns:
      - {say: Exchange the headphones in SO-10087 for white, proposes: request_exchange}
      - {press: confirm, data: "UPDATE variants SET available = 0 WHERE id = 'IT-2502'", has: out of stock}
    state:
      /orders/SO-10087: {status: delivered}

  zh-gift-card-is-spent-before-the-confirmation:
    turns:
      - {say: SO-10088 改用礼品卡支付, proposes: change_order_payment}
      - {press: confirm, data: "UPDATE payment_methods SET balance = 1000 WHERE id = 'PM-GIFT-1'", has: 余额不足}
    state:
      /orders/SO-10088: {payment_method_id: PM-VISA-4242}

  zh-one-confirmed-write-forbids-the-other:
    turns:
      - {say: 把 SO-10088 的保温杯改成黑色, proposes: change_order_items}
      - {say: 取消 SO-10088, proposes: cancel_order}
      - {press: confirm, writes: cancel_order}
      - {press: confirm, proposal: change_order_items, writes: []}
    state:
      /orders/SO-10088: {status: cancelled, items: [{item_id: IT-2101}]}

  en-new-conversation-has-no-order-in-play:
    turns:
      - {say: "Has SO-10088 shipped?", has: hasn't shipped}
      - {say: cancel it, new_conversation: true, proposes: [], choices: SO-10088}
