contract: 1
include: shared/shop.yaml
name: invoices
version: 1.0.0
title: {en: invoices, zh: 发票}
description: Viewing, issuing, correcting and resending invoices. Not for refunds or delivery.
instructions: A company invoice needs a title and a tax id. Never invent either; ask.

personal:
  fields: {title: name, own_name: name, invoice_title: name}

remember:
  invoice_title:
    title: {en: Invoice title, zh: 发票抬头}
    stated:
      - '\b(?:(?:my|our) (?:company )?(?:invoice|billing) (?:title|name)(?: is|:| as)|invoices,? use(?: the)?(?: company)?(?: name| title)?) "?((?-i:[A-Z])[\w&''.-]*(?: (?:(?-i:[A-Z&])[\w&''.-]*|of|ltd\b|inc\b)){0,7}(?:, (?:ltd|inc)\b)?)(?<!\.)'
      - '\b(?:my|our) (?:company )?(?:invoice|billing) (?:title|name)(?: is|:) ((?!(?:not|wrong|incorrect|missing|still|the|a)\b)[a-z][\w&''.-]*(?: [\w&''.-]+){0,4}?,? (?:ltd|limited|inc|llc|corp|gmbh|plc))\b'
      - '(?:我们?(?:公司)?的?|记住|记一下|以后)[,:]?(?:发票|开票)?的?抬头都?[是为写开用:\s]++(?![我咱]|一?个)([^\s,;。]{2,40}?(?:公司|中心|大学|学院|医院|事务所|工作室))'
  invoice_tax_id:
    title: {en: Tax id, zh: 税号}
    of: invoice_title
    stated: ['(?:\btax (?:id|number)(?: is)?|税号[是为]?)[:\s]*((?-i:[A-Z0-9]){15,20})(?![a-z0-9])', '(?:\b(?:tax|vat) (?:id|number)(?: is)?|\bein(?: is)?|税号[是为]?)[:\s]*((?-i:[A-Z]{2}(?=[A-Z]{0,2}\d{5})[A-Z0-9]{7,12})|\d{2}-\d{7})(?![a-z0-9])']

entities:
  invoice_id:
    pattern: 'INV-\d{3,10}'
    spellings: {'#?INV[ _-]{0,3}(\d{3,10})': 'INV-\1'}

words:
  title: &unsaid {"": {en: not given, zh: 未提供}}
  tax_id: *unsaid
  title_type:
    <<: *unsaid
    personal: {en: personal, zh: 个人}
    company: {en: company, zh: 公司}
  email: {"": {en: your own email address, zh: 您的邮箱}}
  vat_type:
    <<: *unsaid
    ordinary: {en: ordinary VAT, zh: 增值税普通发票}
    special: {en: special VAT, zh: 增值税专用发票}

errors:
  404: {en: I couldn't find that order or invoice in your account. Please check the number., zh: 在您的账户里没有找到这个订单或发票，请核对号码。}
  no_invoice: {en: "Order {order_id} has no invoice yet. You can ask me to issue one.", zh: "订单 {order_id} 还没有开票，需要的话我可以为您开具。"}
  invoice_exists: &exists {en: "Order {order_id} already has an invoice. You can ask me to change or resend it.", zh: "订单 {order_id} 已经开过发票了，我可以帮您修改或重发。"}
  already_cancelled: &cancelled {en: "Order {order_id} was cancelled, so it can't be invoiced.", zh: "订单 {order_id} 已取消，不能开票。"}
  nothing_to_change: {en: "The invoice already says that, so there is nothing to change.", zh: 发票上已经是这些信息了，无需修改。}
  title_required: {en: A company invoice needs the company's name., zh: 公司发票需要提供抬头。}
  tax_id_required: {en: A company invoice needs a tax id., zh: 公司发票需要提供税号。}
  invalid_tax_id: {en: "A tax id is an EU VAT number, a US EIN, or China's 15 to 20 letters and digits.", zh: 税号应为 15 至 20 位字母或数字，或欧盟增值税号、美国 EIN。}
  special_vat_needs_company: {en: A special VAT invoice can only be made out to a company., zh: 增值税专用发票只能开给公司。}
  invalid_email: {en: That doesn't look like an email address., zh: 邮箱地址的格式不正确。}

tools:
  # These add fields to what the shared tools return.
  list_orders:
    returns:
      orders: {fields: {invoice_id: invoice_id, invoiced: invoiced}}

  get_order:
    returns:
      invoice_id: invoice_id
      items: {from: items, fields: [name]}

  list_invoices:
    version: 1.0.0
    permission: read
    python: agents.invoices:list_invoices
    owner: invoices[].customer_id
    returns:
      invoices: {from: invoices, fields: {invoice_id: id, order_id: order_id, title: title, amount: amount, currency: currency}}
    progress: {en: Looking up your invoices, zh: 正在查询您的发票}

  get_invoice:
    version: 1.0.0
    permission: read
    python: agents.invoices:get_invoice
    owner: customer_id
    guard: get_order
    returns: {invoice_id: id, order_id: order_id, state: status, title_type: title_type, title: title, tax_id: tax_id, vat_type: vat_type, amount: amount, currency: currency, issued_on: issued_on, download_url: download_url}
    progress: {en: Looking up the invoice, zh: 正在查询发票}

  issue_invoice:
    version: 1.0.0
    description: Issue the invoice for an order that has none.
    permission: write
    idempotent: true
    guard: get_order
    parameters:
      order_id: &order_id {type: string, minLength: 1, maxLength: 64}
      title_type: {enum: [personal, company]}
      <<: &heading
        title: {type: string, minLength: 2, maxLength: 200, default: null}
        tax_id: {type: string, maxLength: 40, default: null}
        vat_type: {enum: [ordinary, special], default: null}
    http: {method: POST, url: "/orders/{order_id}/invoice"}
    returns: &issued [invoice_id, title, download_url]
    preview: {http: {method: POST, url: "/orders/{order_id}/invoice/preview"}, returns: [title_type, title, tax_id, vat_type, amount, currency]}
    confirm:
      - when: {title_type: company}
        en: "Issue an invoice for order {order_id} ({get_order.items[].name}; {currency}{amount}, {vat_type}) to “{title}”, tax id {tax_id}?"
        zh: "确认为订单 {order_id}（{get_order.items[].name}）开具{vat_type}吗？抬头“{title}”，税号 {tax_id}，金额 {currency}{amount}。"
      - en: "Issue a personal invoice for order {order_id} ({get_order.items[].name}; {currency}{amount}) to “{title}”?"
        zh: "确认为订单 {order_id}（{get_order.items[].name}）开具个人发票吗？抬头“{title}”，金额 {currency}{amount}。"
    ticket:
      unsupported:
        en: "Ask our staff for an invoice for order {order_id} ({get_order.items[].name})?\nType: {title_type}\nName: {title}\nTax id: {tax_id}\nVAT: {vat_type}"
        zh: "要请人工客服为订单 {order_id}（{get_order.items[].name}）开发票吗？\n抬头类型：{title_type}\n抬头：{title}\n税号：{tax_id}\n发票类型：{vat_type}"

  change_invoice:
    version: 1.0.0
    description: Void an order's invoice and issue it again with another title or tax id. What is left out is kept.
    permission: write
    idempotent: true
    guard: get_order
    parameters:
      order_id: *order_id
      title_type: {enum: [personal, company], default: null}
      <<: *heading
    http: {method: POST, url: "/orders/{order_id}/invoice/reissue"}
    returns: *issued
    preview:
      http: {method: POST, url: "/orders/{order_id}/invoice/reissue/preview"}
      returns: [old_invoice_id, title_type, title, tax_id, vat_type, amount, currency]
    confirm:
      - when: {title_type: company}
        en: "Void {old_invoice_id} and issue a new invoice for order {order_id} ({get_order.items[].name}; {currency}{amount}, {vat_type}) to “{title}”, tax id {tax_id}?"
        zh: "确认作废 {old_invoice_id}，为订单 {order_id}（{get_order.items[].name}）重开{vat_type}吗？抬头“{title}”，税号 {tax_id}，金额 {currency}{amount}。"
      - en: "Void {old_invoice_id} and issue a personal invoice for order {order_id} ({get_order.items[].name}; {currency}{amount}) to “{title}”?"
        zh: "确认作废 {old_invoice_id}，为订单 {order_id}（{get_order.items[].name}）重开个人发票吗？抬头“{title}”，金额 {currency}{amount}。"
    ticket:
      unsupported:
        en: "Ask our staff to correct the invoice for order {order_id} ({get_order.items[].name})?\nType: {title_type}\nName: {title}\nTax id: {tax_id}\nVAT: {vat_type}"
        zh: "要请人工客服修改订单 {order_id}（{get_order.items[].name}）的发票吗？\n抬头类型：{title_type}\n抬头：{title}\n税号：{tax_id}\n发票类型：{vat_type}"

  resend_invoice:
    version: 1.0.0
    description: Email an order's invoice again.
    permission: write
    idempotent: true
    guard: get_order
    parameters:
      order_id: *order_id
      email: {type: string, maxLength: 254, default: null, description: By default the account's.}
    http: {method: POST, url: "/orders/{order_id}/invoice/resend"}
    returns: [invoice_id, email]
    preview: {http: {method: POST, url: "/orders/{order_id}/invoice/resend/preview"}, returns: [invoice_id, email]}
    confirm: {en: "Send invoice {invoice_id} for order {order_id} ({get_order.items[].name}) to {email}?", zh: "确认把订单 {order_id}（{get_order.items[].name}）的发票 {invoice_id} 重新发送到 {email} 吗？"}
    ticket:
      unsupported:
        en: "Ask our staff to send the invoice for order {order_id} ({get_order.items[].name}) to {email}?"
        zh: "要请人工客服把订单 {order_id}（{get_order.items[].name}）的发票发送到{email}吗？"

  ask_for_invoice:
    version: 1.0.0
    description: Ask staff for a copy of an order's invoice. Only when get_invoice says that it can't be done here.
    permission: write
    ticket: true
    guard: get_order
    parameters: {order_id: *order_id}
    confirm:
      en: "I can't show invoices here. Ask our staff for a copy of the one for order {order_id} ({get_order.items[].name})?"
      zh: "这里暂时查不到发票。要请人工客服提供订单 {order_id}（{get_order.items[].name}）的发票吗？"

  search_policy:
    version: 1.0.0
    description: Search the shop's policy on invoices. Not for a particular order.
    permission: read
    knowledge: [knowledge/invoices.en.md, knowledge/invoices.zh.md]
    progress: {en: Checking our policy, zh: 正在查询规则}

intents:
  view:
    title: {en: View or download an invoice, zh: 查看或下载发票}
    examples: examples/invoices/view.txt
    skill: agents.invoices:view
    slots: &which_invoice
      invoice_id: {entity: invoice_id, unsaid: skip}
      order_id:
        entity: order_id
        ask: {en: "Which invoice do you mean?", zh: 请问是哪张发票？}
        choices:
          tool: list_orders
          with: {every: true}
          from: orders
          where: {invoiced: true}
          value: order_id
          label: "{order_id} · {item_names} · {invoice_id}"
          words: "{item_names} {invoice_id}"
          none: {en: You have no invoices yet. You can ask me to issue one., zh: 您还没有开过发票，需要的话我可以为您开具。}
      # Asked in place of `order_id` when the shop keeps no invoices that the desk can read.
      any_order:
        entity: order_id
        ask: {en: "Which order is the invoice for?", zh: 请问是哪个订单的发票？}
        choices:
          tool: list_orders
          with: {every: true}
          from: orders
          value: order_id
          label: "{order_id} · {item_names}"
          words: item_names
          none: {en: You have no orders yet., zh: 您还没有订单。}
    tool: get_invoice
    reply:
      - when: {state: void}
        en: "Invoice {invoice_id} for order {order_id} has been voided."
        zh: "订单 {order_id} 的发票 {invoice_id} 已作废。"
      - when: {title_type: company}
        en: "Invoice {invoice_id} for order {order_id}: {currency}{amount}, {vat_type}, issued on {issued_on} to “{title}”, tax id {tax_id}.\nDownload: {download_url}"
        zh: "订单 {order_id} 的发票 {invoice_id}：{vat_type}，{currency}{amount}，{issued_on} 开具，抬头“{title}”，税号 {tax_id}。\n下载：{download_url}"
      - en: "Invoice {invoice_id} for order {order_id}: {currency}{amount}, issued on {issued_on} to “{title}”.\nDownload: {download_url}"
        zh: "订单 {order_id} 的发票 {invoice_id}：{currency}{amount}，{issued_on} 开具，抬头“{title}”。\n下载：{download_url}"

  issue:
    title: {en: Get an invoice, zh: 开发票}
    examples: examples/invoices/issue.txt
    explain:
      en: "I can issue one here, to you or to a company; a company's needs its name and tax id. Would you like one now?"
      zh: 在这里就能开票，可以开个人或公司抬头，公司抬头需要名称和税号。现在开吗？
    slots:
      order_id:
        entity: order_id
        ask: {en: "Which order is the invoice for?", zh: 要为哪个订单开票？}
        choices:
          tool: list_orders
          with: {status: [pending, pending_modified, shipped, delivered, return_requested, exchange_requested], every: true}
          from: orders
          where: {invoice_id: null}
          value: order_id
          label: "{order_id} · {item_names} · {currency}{total}"
          words: item_names
          none: {en: None of your orders is waiting for an invoice., zh: 您目前没有待开票的订单。}
      title_type:
        ask: {en: "Is the invoice for you or for a company?", zh: 发票抬头是个人还是公司？}
        options:
          personal: &personal {en: Personal, zh: 个人, words: [personal, myself, individual, 个人]}
          company: {en: Company, zh: 公司, words: [company, business, corporate, ltd, inc, llc, special, 公司, 单位, 企业, 专票, 专用, 税号]}
      title:
        when: {title_type: company}
        <<: &title
          type: organisation
          remember: invoice_title
          ask: {en: "What name should be on the invoice?", zh: 请告诉我发票抬头的全称。}
      tax_id:
        when: {title_type: company}
        ask: {en: "What is the tax id of “{title}” (a VAT number, an EIN, or China's 15 to 20 letters and digits)?", zh: "请提供“{title}”的税号（15 至 20 位字母或数字，或欧盟增值税号、美国 EIN）。"}
        <<: &tax_id
          type: tax_id
          remember: invoice_tax_id
          ask: {en: "What is the tax id (a VAT number, an EIN, or China's 15 to 20 letters and digits)?", zh: 请提供税号（15 至 20 位字母或数字，或欧盟增值税号、美国 EIN）。}
      own_name: {type: person, when: {title_type: personal}, unsaid: skip}
      vat_type: &vat_type
        label: {en: Kind of invoice, zh: 发票类型}
        unsaid: skip
        options:
          ordinary: {en: Ordinary VAT, zh: 普通发票, words: [ordinary, 普票, 普通]}
          special: {en: Special VAT, zh: 专用发票, words: [special, 专票, 专用]}
    steps:
      - {tool: get_order, require: {invoice_id: null}, otherwise: *exists}
      - {tool: get_order, require: {status: [pending, pending_modified, shipped, delivered, return_requested, exchange_requested]}, otherwise: *cancelled}
    tool: issue_invoice
    with: {title: "{own_name}"}
    reply:
      en: "Invoice {invoice_id} is issued to “{title}”.\nDownload: {download_url}"
      zh: "发票 {invoice_id} 已开具，抬头“{title}”。\n下载：{download_url}"

  change:
    title: {en: Change an invoice's title or tax id, zh: 修改发票抬头或税号}
    examples: examples/invoices/change.txt
    explain:
      en: "I can void an invoice and issue it again with another title or tax id. Would you like to do that?"
      zh: 我可以把原发票作废，按新的抬头或税号重开。现在修改吗？
    skill: agents.invoices:change
    slots:
      <<: *which_invoice
      title_type:
        options:
          personal: *personal
          company: {en: Company, zh: 公司, words: [company, business, corporate, 公司, 单位, 企业]}
      title: {<<: *title, unsaid: always_ask}
      tax_id: {<<: *tax_id, unsaid: always_ask}
      vat_type: *vat_type
      part:
        ask: {en: "What should change on the invoice?", zh: 发票要修改什么？}
        options:
          title: {en: The title, zh: 抬头, words: [title, name, 抬头, 名称, 名字]}
          tax_id: {en: The tax id, zh: 税号, words: [tax, 税号, 识别号]}
          personal: {en: Make it personal, zh: 改为个人发票}
    tool: change_invoice
    reply:
      en: "The old invoice is void, and {invoice_id} is issued to “{title}”.\nDownload: {download_url}"
      zh: "原发票已作废，新发票 {invoice_id} 已开具，抬头“{title}”。\n下载：{download_url}"

  resend:
    title: {en: Resend an invoice, zh: 重发发票}
    examples: examples/invoices/resend.txt
    skill: agents.invoices:resend
    slots:
      <<: *which_invoice
      email: {type: email, unsaid: skip, ask: {en: "Which email address should it go to?", zh: 要发到哪个邮箱？}}
    tool: resend_invoice
    reply: {en: "Invoice {invoice_id} is queued to be sent to {email}.", zh: "发票 {invoice_id} 已安排发送到 {email}。"}

  policy:
    title: {en: How invoices work, zh: 开票说明}
    examples: examples/invoices/policy.txt
    tool: search_policy
