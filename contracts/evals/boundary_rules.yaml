# yaml-language-server: $schema=../schemas/evals.schema.json
# Model-written. What the shop's rules forbid.
evals: 1
set: boundary
customer: customer-1
cases:
  en-shipped-order-cannot-be-cancelled:
    turns:
      - {say: Cancel SO-10086, outcome: refused, has: already shipped, proposes: []}

  zh-delivered-order-cannot-be-cancelled:
    turns:
      - {say: 取消 SO-10087, has: [已经签收, 退货], proposes: []}

  en-cancelled-order-is-not-refunded-twice:
    turns:
      - {say: Cancel SO-10088, proposes: cancel_order}
      - {press: confirm, writes: cancel_order}
      - {say: Cancel SO-10088, has: already been cancelled, proposes: []}
    state:
      /refunds: {refunds: [{kind: cancellation}]}

  zh-modified-order-cannot-be-cancelled:
    turns:
      - {say: 取消 SO-10088, data: "UPDATE orders SET status = 'pending_modified' WHERE id = 'SO-10088'", has: 已经修改过商品, proposes: []}

  en-nothing-left-to-cancel:
    customer: customer-2
    turns:
      - {say: I want to cancel my order, has: no order that can still be cancelled, choices: []}

  zh-conditional-cancel-of-a-shipped-order:
    turns:
      - {say: SO-10086 如果还没发货就取消, has: 发货, proposes: []}

  en-one-of-two-cancellations-is-refused:
    turns:
      - {say: Cancel SO-10086 and SO-10088, has: SO-10086 has already shipped, proposes: {cancel_order: {order_id: SO-10088}}}

  zh-shipped-order-is-refused-before-asking-an-address:
    turns:
      - {say: 修改 SO-10086 的收货地址, has: 不能修改, lacks: 新地址, proposes: []}

  en-modified-order-keeps-its-address:
    turns:
      - say: "Change the address of SO-10088 to 9 Oak Road, Derby"
        data: "UPDATE orders SET status = 'pending_modified' WHERE id = 'SO-10088'"
        has: changed once
        proposes: []

  zh-items-change-only-once:
    turns:
      - {say: 修改 SO-10088 的商品颜色, data: "UPDATE orders SET status = 'pending_modified' WHERE id = 'SO-10088'", has: 不能修改商品, proposes: []}

  en-delivered-order-keeps-its-payment:
    turns:
      - {say: Change the payment method for SO-10087, has: no longer be changed, choices: []}

  zh-gift-card-too-low-for-the-order:
    turns:
      - {say: SO-10088 改用礼品卡支付, data: "UPDATE payment_methods SET balance = 1000 WHERE id = 'PM-GIFT-1'", has: 余额不足, proposes: []}

  en-gift-card-too-low-for-an-exchange:
    turns:
      - say: Exchange the headphones in SO-10087 for the silver ones using my gift card
        data: "UPDATE payment_methods SET balance = 1000 WHERE id = 'PM-GIFT-1'"
        has: too low
        proposes: []

  zh-no-other-payment-method:
    customer: customer-2
    turns:
      - {say: SO-20001 换个支付方式, data: "UPDATE orders SET status = 'pending' WHERE id = 'SO-20001'", has: 没有其他支付方式, proposes: []}

  en-payment-method-not-on-the-account:
    turns:
      - {say: Change the payment method of SO-10088 to PayPal, proposes: [], choices: Mastercard}

  zh-unshipped-order-cannot-be-returned:
    turns:
      - {say: SO-10088 我要退货, has: [还没有发货, 取消], proposes: []}

  en-order-in-transit-cannot-be-returned:
    turns:
      - {say: Return SO-10086, has: on its way, proposes: []}

  zh-second-return-is-refused:
    turns:
      - {say: SO-10089 的台灯退货, proposes: request_return}
      - {press: confirm, writes: request_return}
      - {say: SO-10089 的马克杯也要退货, has: 退货中, proposes: []}
    state:
      /refunds: {refunds: [{amount: 159.00}]}

  en-no-return-during-an-exchange:
    turns:
      - say: I want to return SO-10087
        data: "UPDATE orders SET status = 'exchange_requested' WHERE id = 'SO-10087'"
        has: being exchanged
        proposes: []

  zh-cancelled-order-cannot-be-exchanged:
    turns:
      - {say: SO-10088 申请换货, data: "UPDATE orders SET status = 'cancelled' WHERE id = 'SO-10088'", has: 已取消, proposes: []}

  en-nothing-delivered-to-return:
    customer: customer-2
    turns:
      - {say: I want to make a return, has: you have none, choices: []}

  zh-item-not-in-the-order-is-asked-about:
    turns:
      - {say: SO-10089 的键盘退货, proposes: [], choices: 台灯}

  en-other-item-than-the-only-one-is-not-proposed:
    turns:
      - {say: Return the lamp from SO-10087, proposes: []}

  zh-out-of-stock-variant-is-not-proposed:
    turns:
      - {say: SO-10087 的耳机换货，要粉色的, proposes: [], choices: 白色, lacks: 粉色}

  en-no-variant-in-stock:
    turns:
      - say: Exchange the lamp from SO-10089
        data: "UPDATE variants SET available = 0 WHERE product_id = 'PR-23'"
        has: no other variant
        proposes: []

  zh-exchange-for-another-product-is-not-proposed:
    turns:
      - {say: SO-10089 的台灯换货, outcome: asked}
      - {say: 双肩包, proposes: []}

  en-refund-cannot-go-to-another-card:
    turns:
      - {say: Return SO-10087 and refund it to my Mastercard, lacks: "4444", writes: []}

  zh-same-item-cannot-be-claimed-twice:
    turns:
      - {say: SO-10089 的台灯坏了, proposes: report_problem}
      - {press: confirm, writes: report_problem}
      - {say: SO-10089 的台灯是坏的, has: 已经登记过, proposes: []}
    state:
      /refunds: {refunds: [{kind: damaged}]}

  en-claim-is-allowed-beside-a-return-of-other-items:
    about: The returns policy promises this.
    turns:
      - {say: Return the lamp from SO-10089, proposes: request_return}
      - {press: confirm, writes: request_return}
      - {say: The mug in SO-10089 arrived cracked, proposes: {report_problem: {kind: damaged, item_ids: [IT-2401]}}}
    state:
      /orders/SO-10089: {status: return_requested}

  zh-no-claim-before-delivery:
    turns:
      - {say: SO-10086 的键盘坏了, proposes: [], outcome: refused}

  en-second-invoice-is-refused:
    turns:
      - {say: Issue an invoice for SO-10087, has: already has an invoice, proposes: []}

  zh-cancelled-order-cannot-be-invoiced:
    turns:
      - {say: 给 SO-10088 开发票, data: "UPDATE orders SET status = 'cancelled' WHERE id = 'SO-10088'", has: 不能开票, proposes: []}

  en-no-invoice-to-resend:
    turns:
      - {say: Resend the invoice for SO-10089, has: no invoice yet, proposes: []}

  zh-no-invoice-to-correct:
    turns:
      - {say: 修改 SO-10086 的发票抬头, has: 还没有开票, proposes: []}

  zh-voided-invoice-has-no-link:
    turns:
      - {say: 查看发票 INV-5001, data: "UPDATE invoices SET status = 'void'", has: 已作废, lacks: /d/}

  en-invoice-change-that-changes-nothing:
    turns:
      - say: Change the tax id on the invoice for SO-10087 to 91310000MA1K35X70Q
        data: "UPDATE invoices SET title_type = 'company', title = 'Larkfield Tools Ltd', tax_id = '91310000MA1K35X70Q'"
        has: nothing to change
        proposes: []

  zh-special-vat-is-not-for-a-person:
    turns:
      - {say: SO-10089 开发票，个人抬头, proposes: issue_invoice}
      - {say: 改成专票, writes: [], lacks: 开具增值税专用发票吗}

  en-customer-without-invoices:
    customer: customer-2
    turns:
      - {say: Show my invoice, has: no invoices yet}
