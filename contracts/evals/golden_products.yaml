# yaml-language-server: $schema=../schemas/evals.schema.json
# Model-written. Questions about what the shop sells, and about the shop itself.
evals: 1
set: golden
customer: customer-1
cases:
  en-stock-of-a-variant:
    turns:
      - {say: "Are the pink headphones in stock?", routes: products, has: ["pink: ¥699.00, out of stock"], proposes: []}

  zh-price-of-a-product:
    turns:
      - {say: 保温杯卖多少钱, routes: products, has: ["199.00", 有货]}

  en-product-is-asked-for:
    turns:
      - {say: "Is it in stock?", outcome: asked}
      - {say: the backpack, has: "269.00"}

  en-opening-hours:
    turns:
      - {say: "Are you open on Sunday?", routes: products, has: "09:00"}

  zh-opening-hours:
    turns:
      - {say: 你们营业时间是几点到几点, routes: products, has: "09:00"}
