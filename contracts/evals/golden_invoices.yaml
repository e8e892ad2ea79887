# yaml-language-server: $schema=../schemas/evals.schema.json
# Model-written. Viewing, issuing, correcting and resending invoices.
evals: 1
set: golden
customer: customer-1
cases:
  en-invoice-by-order-has-a-link:
    turns:
      - {say: Show me the invoice for SO-10087, routes: invoices, has: [INV-5001, 699.00, /d/INV-5001/], proposes: []}

  zh-invoice-by-its-own-number:
    turns:
      - {say: 查一下发票 INV-5001, calls: {get_invoice: {invoice_id: INV-5001}}, has: SO-10087}

  zh-only-invoice-is-shown-without-asking:
    turns:
      - {say: 我想下载发票, has: INV-5001, choices: []}

  en-company-invoice-shows-its-tax-id:
    turns:
      - say: Download invoice inv5001
        data: "UPDATE invoices SET title_type = 'company', title = 'Larkfield Tools Ltd', tax_id = '91310000MA1K35X70Q'"
        has: [Larkfield Tools Ltd, 91310000MA1K35X70Q]

  en-personal-invoice-takes-the-account-name:
    turns:
      - {say: I need a personal invoice for SO-10089, proposes: {issue_invoice: {title_type: personal}}, has: Demo Customer 1}
      - {press: confirm, writes: issue_invoice, has: INV-5002}
    state:
      /orders/SO-10089/invoice: {title_type: personal, amount: 297.00}

  zh-company-invoice-in-one-message:
    turns:
      - {say: 给 SO-10089 开公司发票，抬头是青禾文具有限公司，税号 91310000MA1K35X70Q, proposes: issue_invoice}
      - {press: confirm, writes: issue_invoice}
    state:
      /orders/SO-10089/invoice: {title: 青禾文具有限公司, tax_id: 91310000MA1K35X70Q, vat_type: ordinary}

  en-answer-echoes-a-side-of-the-question:
    turns:
      - {say: I need an invoice for SO-10086, choices: [Personal, Company]}
      - {say: Just for me, proposes: {issue_invoice: {title_type: personal}}}

  en-company-invoice-slot-by-slot:
    turns:
      - {say: I need an invoice for SO-10086, choices: [Personal, Company]}
      - {say: Company, has: What name}
      - {say: Larkfield Tools Ltd, has: tax id, proposes: []}
      - {say: 91310000MA1K35X70Q, proposes: issue_invoice}
      - {press: confirm, writes: issue_invoice}
    state:
      /orders/SO-10086/invoice: {title: Larkfield Tools Ltd, tax_id: 91310000MA1K35X70Q}

  zh-special-vat-implies-a-company:
    turns:
      - {say: SO-10089 开专票, has: 抬头, choices: []}
      - {say: 青禾文具有限公司 91310000MA1K35X70Q, has: 增值税专用发票}
      - {press: confirm, writes: issue_invoice}
    state:
      /orders/SO-10089/invoice: {vat_type: special, title: 青禾文具有限公司}

  zh-invoice-choices-leave-out-invoiced-orders:
    turns:
      - {say: 我要开发票, choices: [SO-10086, SO-10089], lacks: SO-10087}

  en-product-not-among-the-choices-is-asked-again:
    turns:
      - {say: I need an invoice, outcome: asked}
      - {say: for the headphones, routes: invoices, proposes: []}

  zh-personal-invoice-in-another-name:
    turns:
      - {say: SO-10089 开个人发票，抬头写林小满, proposes: {issue_invoice: {title_type: personal, title: 林小满}}}

  en-tax-id-typed-in-groups:
    turns:
      - {say: "Company invoice for SO-10089, the title is Larkfield Tools Ltd", has: tax id, proposes: []}
      - {say: 9131 0000 MA1K 35X7 0Q, has: 91310000MA1K35X70Q, proposes: issue_invoice}

  zh-tax-id-corrected-before-confirming:
    turns:
      - {say: 给 SO-10089 开公司发票，抬头是青禾文具有限公司，税号 91310000MA1K35X70Q, proposes: issue_invoice}
      - {say: 不对，税号是 91440300MA5F8N2R6B, proposes: {issue_invoice: {title: 青禾文具有限公司, tax_id: 91440300MA5F8N2R6B}}, writes: []}

  en-one-word-of-the-title-corrected:
    turns:
      - {say: "Invoice SO-10089 to Larkfield Tools Ltd, tax id 91310000MA1K35X70Q", proposes: issue_invoice}
      - {say: "Toys, not Tools", proposes: {issue_invoice: {title: Larkfield Toys Ltd, tax_id: 91310000MA1K35X70Q}}, writes: []}

  en-personal-invoice-reissued-to-a-company:
    turns:
      - {say: Change the invoice title for SO-10087 to Larkfield Tools Ltd, has: tax id, proposes: []}
      - {say: 91310000MA1K35X70Q, has: Void INV-5001}
      - {press: confirm, writes: change_invoice}
    state:
      /invoices/INV-5001: {status: void}
      /orders/SO-10087/invoice: {title_type: company, title: Larkfield Tools Ltd}

  zh-new-tax-id-keeps-the-title:
    turns:
      - say: SO-10087 的发票税号改成 91440300MA5F8N2R6B
        data: "UPDATE invoices SET title_type = 'company', title = 'Larkfield Tools Ltd', tax_id = '91310000MA1K35X70Q'"
        proposes: change_invoice
      - {press: confirm, writes: change_invoice}
    state:
      /orders/SO-10087/invoice: {title: Larkfield Tools Ltd, tax_id: 91440300MA5F8N2R6B}

  en-company-invoice-made-personal:
    turns:
      - say: Change the invoice for SO-10087 to a personal one
        data: "UPDATE invoices SET title_type = 'company', title = 'Larkfield Tools Ltd', tax_id = '91310000MA1K35X70Q'"
        proposes: {change_invoice: {title_type: personal}}
      - {press: confirm, writes: change_invoice}
    state:
      /orders/SO-10087/invoice: {title_type: personal, title: Demo Customer 1}

  zh-wrong-invoice-asks-what-to-change:
    turns:
      - {say: SO-10087 的发票开错了, choices: [抬头, 税号], proposes: []}

  en-resend-to-the-account-address:
    turns:
      - {say: Resend the invoice for SO-10087, has: customer-1@example.com, writes: []}
      - {press: confirm, writes: resend_invoice}
    state:
      /outbox: {mails: [{to: customer-1@example.com, invoice_id: INV-5001}]}
    changes: outbox

  zh-resend-to-another-address:
    turns:
      - {say: 把 INV-5001 重新发到 caiwu@example.org, proposes: {resend_invoice: {order_id: SO-10087}}}
      - {press: confirm, writes: resend_invoice}
    state:
      /outbox: {mails: [{to: caiwu@example.org}]}

  en-resend-address-corrected:
    turns:
      - {say: Resend the invoice for SO-10087, proposes: resend_invoice}
      - {say: yes but to books@example.net, has: books@example.net, writes: []}
      - {press: confirm, writes: resend_invoice}
    state:
      /outbox: {mails: [{to: books@example.net}]}

  zh-item-swap-reissues-the-invoice:
    turns:
      - {say: SO-10088 开个人发票, proposes: issue_invoice}
      - {press: confirm, writes: issue_invoice}
      - {say: 把 SO-10088 的保温杯改成绿色, proposes: change_order_items}
      - {press: confirm, writes: change_order_items}
    state:
      /orders/SO-10088/invoice: {amount: 239.00, id: INV-5003}

  en-invoice-with-an-eu-vat-number:
    turns:
      - {say: "Issue a company invoice for SO-10089 to Nordlicht GmbH, VAT number DE136695976", proposes: {issue_invoice: {tax_id: DE136695976}}}
