# yaml-language-server: $schema=../schemas/evals.schema.json
# Model-written. Returns, exchanges, claims and refunds.
evals: 1
set: golden
customer: customer-1
cases:
  en-return-of-a-single-item-order:
    turns:
      - {say: I want to return SO-10087, routes: after_sales, proposes: {request_return: {item_ids: [IT-2501]}}, has: 699.00}
      - {press: confirm, writes: request_return}
    state:
      /orders/SO-10087: {status: return_requested}
      /refunds: {refunds: [{kind: return, amount: 699.00, status: awaiting_return}]}

  zh-return-of-one-named-item:
    turns:
      - {say: SO-10089 的台灯我要退货, proposes: {request_return: {item_ids: [IT-2301]}}}
      - {press: confirm, writes: request_return}
    state:
      /refunds: {refunds: [{order_id: SO-10089, amount: 159.00}]}

  en-return-asks-order-then-items:
    turns:
      - {say: I want to return something, choices: [SO-10087, SO-10089], lacks: SO-10088}
      - {say: SO-10089, choices: [T-shirt, lamp, mug]}
      - {say: the shirt and the mug, proposes: {request_return: {item_ids: [IT-2201, IT-2401]}}, has: 138.00}

  zh-return-of-everything:
    turns:
      - {say: SO-10089 申请退货, outcome: asked}
      - {say: 全部, has: 297.00}
      - {press: confirm, writes: request_return}
    state:
      /refunds: {refunds: [{amount: 297.00}]}

  en-return-of-all-but-one:
    turns:
      - {say: Return everything in SO-10089 except the lamp, proposes: {request_return: {item_ids: [IT-2201, IT-2401]}}}

  zh-return-items-picked-by-position:
    turns:
      - {say: 我要退 SO-10089, outcome: asked}
      - {say: 第一个和第三个, proposes: {request_return: {item_ids: [IT-2201, IT-2401]}}}

  en-money-back-for-named-goods-is-refund-progress:
    turns:
      - {say: Return SO-10087, proposes: request_return}
      - {press: confirm, writes: request_return}
      - {say: "When do I get my money back for the mugs?", has: waiting for the items to come back}
    state:
      /orders/SO-10087: {status: return_requested}

  en-return-refunded-to-the-gift-card:
    turns:
      - {say: Return SO-10087 and put the refund on my gift card, proposes: {request_return: {payment_method_id: PM-GIFT-1}}}
      - {press: confirm, writes: request_return}
    state:
      /refunds: {refunds: [{kind: return, payment_label: Gift card}]}

  zh-return-finds-the-order-by-a-short-product-name:
    turns:
      - {say: 杯子我想退货, proposes: {request_return: {order_id: SO-10089, item_ids: [IT-2401]}}}

  en-return-item-removed-from-the-proposal:
    turns:
      - {say: Return the lamp and the mug from SO-10089, has: 208.00}
      - {say: remove the mug, proposes: {request_return: {item_ids: [IT-2301]}}, writes: []}
      - {press: confirm, writes: request_return}
    state:
      /refunds: {refunds: [{amount: 159.00}]}

  zh-return-item-kept-after-all:
    turns:
      - {say: 退掉 SO-10089 的台灯、T恤和马克杯, has: 297.00}
      - {say: 台灯不退了, proposes: {request_return: {item_ids: [IT-2201, IT-2401]}}, writes: []}

  en-return-item-added-to-the-proposal:
    turns:
      - {say: Return the lamp from SO-10089, has: 159.00}
      - {say: add the mug too, has: [208.00, lamp, mug], writes: []}

  zh-return-one-item-removed-and-one-added:
    turns:
      - {say: 退掉 SO-10089 的台灯和马克杯, has: 208.00}
      - {say: 去掉马克杯，加上T恤, has: 248.00, lacks: 马克杯, writes: []}

  en-return-removing-the-last-item-asks-again:
    turns:
      - {say: Return the mug from SO-10089, has: 49.00}
      - {say: take the mug off, proposes: [], writes: [], choices: lamp}

  zh-return-refund-method-corrected:
    turns:
      - {say: SO-10087 退货, has: "4242"}
      - {say: 好的，但是退到礼品卡, proposes: {request_return: {payment_method_id: PM-GIFT-1}}, writes: []}

  en-return-of-one-of-two-like-units:
    turns:
      - say: I'd like to return items from SO-10089
        data: "INSERT INTO units (order_id, position, item_id, price) VALUES ('SO-10089', 3, 'IT-2401', 4900)"
        choices: "#2"
      - {say: the last one, proposes: {request_return: {item_ids: [IT-2401]}}, has: 49.00}

  zh-return-uses-the-order-from-another-specialist:
    turns:
      - {say: SO-10087 到了吗, routes: orders}
      - {say: 我要退货, routes: after_sales, proposes: {request_return: {order_id: SO-10087}}}

  zh-how-to-return-only-explains:
    turns:
      - {say: 怎么退货, has: 退货, proposes: [], never: request_return}

  en-exchange-of-size-at-the-same-price:
    turns:
      - {say: Exchange the T-shirt in SO-10089 for blue L, proposes: {request_exchange: {new_item_ids: [IT-2202]}}, has: price is the same}
      - {press: confirm, writes: request_exchange}
    state:
      /orders/SO-10089: {status: exchange_requested}

  zh-exchange-for-a-dearer-variant:
    turns:
      - {say: SO-10087 的耳机换成降噪版, proposes: {request_exchange: {new_item_ids: [IT-2503]}}, has: 补差价 ¥200.00}
      - {press: confirm, writes: request_exchange}
    state:
      /refunds: {refunds: [{kind: exchange, amount: 0.00}]}

  en-exchange-offers-only-stock:
    turns:
      - {say: I want to exchange the headphones from SO-10087, choices: [white, silver], lacks: pink}

  zh-exchange-for-a-cheaper-variant:
    turns:
      - {say: SO-10089 的T恤想换货, outcome: asked}
      - {say: 白色, has: 差价 ¥10.00 将退回}
      - {press: confirm, writes: request_exchange}
    state:
      /refunds: {refunds: [{kind: exchange, amount: 10.00}]}

  en-exchange-of-two-items-asks-for-each:
    turns:
      - {say: Exchange the lamp and the mug from SO-10089, choices: brass}
      - {say: grey, choices: yellow}
      - {say: green, proposes: {request_exchange: {item_ids: [IT-2301, IT-2401], new_item_ids: [IT-2302, IT-2402]}}}

  zh-exchange-difference-paid-by-gift-card:
    turns:
      - {say: SO-10089 的台灯换货，换成黄铜色，差价用礼品卡, proposes: {request_exchange: {new_item_ids: [IT-2303], payment_method_id: PM-GIFT-1}}}

  en-damage-claim-waits-for-review:
    turns:
      - {say: The lamp in SO-10089 arrived broken, proposes: {report_problem: {kind: damaged, item_ids: [IT-2301]}}}
      - {press: confirm, writes: report_problem, has: under review}
    state:
      /refunds: {refunds: [{kind: damaged, status: under_review, amount: 159.00}]}
      /orders/SO-10089: {status: delivered}

  zh-missing-item-claim:
    turns:
      - {say: SO-10089 少发了马克杯, proposes: {report_problem: {kind: missing, item_ids: [IT-2401]}}}
      - {press: confirm, writes: report_problem}
    state:
      /refunds: {refunds: [{kind: missing, amount: 49.00}]}

  en-wrong-item-claim-asks-which:
    turns:
      - {say: You sent the wrong item in SO-10089, choices: T-shirt}
      - {say: T-shirt, proposes: {report_problem: {kind: wrong, item_ids: [IT-2201]}}}

  zh-faulty-product-finds-its-order:
    turns:
      - {say: 我的耳机坏了, proposes: {report_problem: {order_id: SO-10087, kind: damaged}}}
      - {say: 确认, has: 审批, writes: []}

  en-two-items-with-different-problems:
    turns:
      - say: In SO-10089 the lamp is broken and the mug is missing
        proposes: [{report_problem: {kind: damaged, item_ids: [IT-2301]}}, {report_problem: {kind: missing, item_ids: [IT-2401]}}]

  zh-two-items-with-one-problem:
    turns:
      - {say: SO-10089 的台灯和马克杯都碎了, proposes: {report_problem: {kind: damaged, item_ids: [IT-2301, IT-2401]}}, has: 208.00}

  en-claim-kind-corrected:
    turns:
      - {say: The mug in SO-10089 is missing, proposes: {report_problem: {kind: missing}}}
      - {say: "sorry, I mean it's cracked", proposes: {report_problem: {kind: damaged, item_ids: [IT-2401]}}, writes: []}

  en-refund-status-with-none:
    turns:
      - {say: "Where is my refund?", calls: list_refunds, has: no refund}

  zh-refund-status-of-an-order-without-one:
    turns:
      - {say: SO-10087 的退款到哪了, has: SO-10087 没有退款, proposes: []}

  zh-refund-status-after-a-return:
    turns:
      - {say: SO-10087 我要退货, proposes: request_return}
      - {press: confirm, writes: request_return}
      - {say: 退款进度怎么样了, has: [等待商品寄回, 699.00]}
    state:
      /orders/SO-10087: {status: return_requested}

  en-return-keeps-its-reason:
    turns:
      - {say: Return the lamp from SO-10089 because it is too dim, proposes: {request_return: {reason: it is too dim}}}

  en-where-to-send-a-return:
    turns:
      - {say: Return the lamp from SO-10089, proposes: request_return}
      - {press: confirm, has: where to send, writes: request_return}
      - {say: "Where do I send it?", has: [SO-10089, where to send], proposes: []}
    state:
      /refunds: {refunds: [{order_id: SO-10089, status: awaiting_return}]}
