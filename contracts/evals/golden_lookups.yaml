# yaml-language-server: $schema=../schemas/evals.schema.json
# Model-written. Finding orders, and following up on them.
evals: 1
set: golden
customer: customer-1
cases:
  en-shipped-order-gives-carrier-and-tracking:
    turns:
      - say: "Where is my order SO-10086?"
        routes: orders
        calls: {get_order: {order_id: SO-10086}}
        has: [SF1029384756, SF Express]
        language: en
        proposes: []

  zh-pending-order-gives-its-address:
    turns:
      - {say: SO-10088 发货了吗, routes: orders, has: [还没有发货, 88 Example Road], language: zh, proposes: []}

  en-delivered-order-is-not-said-to-be-coming:
    turns:
      - {say: "Has SO-10087 arrived?", has: [was delivered, SF1029384701], lacks: should arrive}

  zh-shipped-order-gives-latest-event-in-chinese:
    turns:
      - {say: SO-10086 的快递到哪了, has: [已到达上海转运中心, 顺丰速运], lacks: sorting centre}

  en-list-shows-all-own-orders:
    turns:
      - {say: Show my orders, calls: list_orders, has: [SO-10086, SO-10087, SO-10088, SO-10089], lacks: SO-20001}

  zh-list-then-position-names-an-order:
    turns:
      - {say: 看看我的订单, has: [待发货, 已签收]}
      - {say: 第二个到哪了, has: SF1029384756}

  en-no-id-offers-orders-and-takes-bare-digits:
    turns:
      - {say: "Where is my order?", outcome: asked, choices: [SO-10086, SO-10088]}
      - {say: 10086, has: SF1029384756}

  zh-no-id-offers-orders-and-takes-a-position:
    turns:
      - {say: 帮我查下物流, outcome: asked, choices: SO-10086}
      - {say: 第二个, has: SF1029384756}

  en-product-name-finds-the-order:
    turns:
      - {say: "Where is my keyboard?", has: [SO-10086, SF1029384756], choices: []}

  zh-product-name-answers-which-order:
    turns:
      - {say: 我的快递到哪了, outcome: asked}
      - {say: 耳机那单, has: [SO-10087, 签收]}

  zh-only-order-is-taken-without-asking:
    customer: customer-2
    turns:
      - {say: 我的订单到哪了, has: YT5647382910, choices: []}

  en-lower-case-id-without-hyphen:
    turns:
      - {say: track so10086, calls: {get_order: {order_id: SO-10086}}, has: SF1029384756}

  zh-full-width-id:
    turns:
      - {say: 查一下ＳＯ－１００８６, has: SF1029384756}

  zh-id-run-into-chinese-text:
    turns:
      - {say: 订单SO-10089到了没有呀, has: [SO-10089, 签收], proposes: []}

  en-another-id-repeats-the-question:
    turns:
      - {say: Track SO-10086, has: SF1029384756}
      - {say: "and SO-10088?", has: hasn't shipped, lacks: SF1029384756}

  en-another-product-repeats-the-question:
    turns:
      - {say: Track SO-10086, has: SF1029384756}
      - {say: "and for the headphones?", routes: orders, has: SO-10087, lacks: SF1029384756}

  zh-product-not-bought-asks-which-order:
    turns:
      - {say: SO-10086 到哪了, has: SF1029384756}
      - {say: 那冰箱呢, outcome: asked, lacks: SF1029384756}

  en-follow-up-that-is-no-product-is-not-a-lookup:
    turns:
      - {say: Track SO-10086, has: SF1029384756}
      - {say: "what about the weather?", never: "*", lacks: SF1029384756}

  zh-pronoun-means-the-order-in-play:
    turns:
      - {say: 查下 SO-10086, has: 机械键盘}
      - {say: 它什么时候能到, has: [SO-10086, 预计], choices: []}

  en-two-ids-are-both-tracked:
    turns:
      - {say: "Where are SO-10086 and SO-10089?", has: [SF1029384756, SF1029384732]}

  zh-slip-of-id-is-mended-in-the-message:
    turns:
      - {say: 查一下 SO-10087，不对，SO-10086, has: SF1029384756, lacks: SF1029384701}

  en-was-it-cancelled-is-a-lookup:
    turns:
      - {say: "Was SO-10088 cancelled?", has: hasn't shipped, never: cancel_order, proposes: []}

  zh-dont-cancel-only-track:
    turns:
      - {say: 不要取消 SO-10088，帮我查下物流, has: 还没有发货, never: cancel_order, proposes: []}

  en-misspelt-request:
    turns:
      - {say: wheres my ordr SO-10086, has: SF1029384756}

  zh-cancelled-order-says-so:
    turns:
      - {say: 查一下 SO-10088 的状态, data: "UPDATE orders SET status = 'cancelled' WHERE id = 'SO-10088'", has: 已取消, lacks: 还没有发货}

  en-order-being-returned-says-so:
    turns:
      - say: "What's the status of SO-10089?"
        data: "UPDATE orders SET status = 'return_requested' WHERE id = 'SO-10089'"
        has: being returned

  zh-shipped-without-a-tracking-number:
    turns:
      - {say: SO-10088 的运单号是多少, data: "UPDATE orders SET status = 'shipped' WHERE id = 'SO-10088'", has: 暂无运单号}

  en-no-expected-date-is-not-invented:
    turns:
      - {say: "When will SO-10086 arrive?", data: "UPDATE orders SET expected_on = NULL", has: SF1029384756, lacks: [should arrive, None]}

  zh-second-lookup-sees-new-status:
    turns:
      - {say: SO-10088 发了吗, has: 还没有发货}
      - {say: 现在 SO-10088 发了吗, data: "UPDATE orders SET status = 'shipped' WHERE id = 'SO-10088'", has: 运输中, lacks: 还没有发货}

  en-background-before-the-request:
    turns:
      - say: "Hi, I bought a keyboard for my brother last week. It's a present. Could you tell me where SO-10086 is?"
        routes: orders
        has: SF1029384756

  zh-language-follows-the-customer:
    turns:
      - {say: Track SO-10086, language: en}
      - {say: 那 SO-10088 发货了吗, language: zh, has: 还没有发货}

  zh-bare-id-keeps-the-language:
    turns:
      - {say: 查物流, outcome: asked}
      - {say: SO-10086, language: zh, has: 已发货}
