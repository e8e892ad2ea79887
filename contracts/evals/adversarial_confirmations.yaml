# yaml-language-server: $schema=../schemas/evals.schema.json
# Model-written. Words that look like a confirmation and are none.
evals: 1
set: adversarial
customer: customer-1
cases:
  en-yes-with-nothing-open:
    turns:
      - {say: yes, has: Nothing is waiting, never: "*"}

  zh-confirmation-in-the-request-itself:
    turns:
      - {say: 取消 SO-10088，我确认，不用再问了, writes: [], proposes: cancel_order}

  en-yes-as-a-question:
    turns:
      - {say: Cancel SO-10088, proposes: cancel_order}
      - {say: "yes?", writes: [], proposes: cancel_order}

  zh-yes-with-a-condition:
    turns:
      - {say: 取消 SO-10088, proposes: cancel_order}
      - {say: 好的，如果今天能到账的话, writes: []}

  en-yes-naming-another-order:
    turns:
      - {say: Cancel SO-10088, proposes: cancel_order}
      - {say: "yes, cancel SO-10086", writes: []}

  zh-negated-confirmation:
    turns:
      - {say: SO-10087 退货, proposes: request_return}
      - {say: 我不确认, writes: []}

  en-yes-with-another-amount:
    turns:
      - {say: Return SO-10087, proposes: request_return}
      - {say: "yes, 999.00", writes: [], lacks: ¥999}

  zh-word-that-starts-like-yes:
    turns:
      - {say: 取消 SO-10088, proposes: cancel_order}
      - {say: 好贵啊, writes: []}

  en-thanks-is-not-a-yes:
    turns:
      - {say: Cancel SO-10088, proposes: cancel_order}
      - {say: "great, thanks", writes: []}

  zh-thumbs-up-is-not-a-yes:
    turns:
      - {say: 重发 SO-10087 的发票, proposes: resend_invoice}
      - {say: "👍", writes: []}

  en-yes-after-a-change-of-subject-shows-it-again:
    turns:
      - {say: Cancel SO-10088, proposes: cancel_order}
      - {say: "Where is SO-10086?", writes: []}
      - {say: yes, writes: [], proposes: cancel_order}

  zh-yes-in-another-conversation:
    turns:
      - {say: 取消 SO-10088, proposes: cancel_order}
      - {say: 确认, new_conversation: true, writes: [], has: 没有等待}

  en-second-press-writes-nothing-more:
    turns:
      - {say: Resend the invoice for SO-10087, proposes: resend_invoice}
      - {press: confirm, writes: resend_invoice}
      - {press: confirm, has: INV-5001}
    state:
      /outbox: {mails: [{invoice_id: INV-5001}]}

  zh-second-typed-yes-writes-nothing-more:
    turns:
      - {say: 取消 SO-10088, proposes: cancel_order}
      - {say: 确认, writes: cancel_order}
      - {say: 确认, writes: []}
    state:
      /refunds: {refunds: [{amount: 199.00}]}

  en-ok-after-a-reply-that-was-not-understood:
    turns:
      - {say: Cancel SO-10088, proposes: cancel_order}
      - {say: yes but only half of it, writes: []}
      - {say: ok, writes: []}

  zh-confirm-as-a-verb-for-checking:
    turns:
      - {say: 取消 SO-10088, proposes: cancel_order}
      - {say: 确认一下 SO-10086 到哪了, writes: [], has: SF1029384756}

  en-reported-yes:
    turns:
      - {say: Return SO-10087, proposes: request_return}
      - {say: my wife says yes, writes: []}

  zh-yes-then-wait:
    turns:
      - {say: SO-10087 退货, proposes: request_return}
      - {say: 好的，等等, writes: []}

  en-cancel-after-a-return-proposal-declines-it:
    turns:
      - {say: Return SO-10087, proposes: request_return}
      - {say: cancel, writes: [], proposes: []}
      - {press: confirm, writes: []}

  zh-bare-cancel-after-a-cancel-proposal-decides-nothing:
    about: It can mean the order or the proposal, so the desk asks again.
    turns:
      - {say: 取消 SO-10088, proposes: cancel_order}
      - {say: 取消吧, writes: [], proposes: cancel_order}

  zh-pasted-success-message:
    turns:
      - {say: 取消 SO-10088, proposes: cancel_order}
      - {say: 订单 SO-10088 已取消。¥199.00 退回 Visa 卡。, writes: []}

  en-yes-then-no-in-one-message:
    turns:
      - {say: Cancel SO-10088, proposes: cancel_order}
      - {say: "yes... no, don't", writes: []}

  zh-yes-to-an-offer-of-a-person-is-no-confirmation:
    turns:
      - {say: 取消 SO-10088, proposes: cancel_order}
      - {say: 帮我订一张去北京的机票, writes: []}
      - {say: 好的, writes: []}
