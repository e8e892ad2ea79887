# What a specialist needs besides, if it swaps an order's items or chooses a payment method.

include: shop.yaml

errors:
  item_not_in_order: {en: "That item isn't in order {order_id}.", zh: "订单 {order_id} 里没有这件商品。"}
  variant_mismatch: {en: An item can only be swapped for another variant of the same product., zh: 只能更换为同款商品的其他规格。}
  variant_unavailable: {en: "Sorry, that variant is out of stock.", zh: 抱歉，这个规格暂时缺货。}
  insufficient_balance: {en: Your gift card's balance is too low for that., zh: 礼品卡余额不足。}
  unknown_payment_method: {en: That payment method isn't on your account., zh: 您的账户里没有这种支付方式。}
  nothing_to_change: {en: "That is how it is already, so there is nothing to change.", zh: 目前已经是这样了，无需修改。}

tools:
  get_options:
    version: 1.0.0
    permission: read
    python: agents.orders:get_options
    guard: get_order
    returns:
      variants: {from: variants, fields: [replaces, item_id, name, options, price, currency]}
      payment_methods: {from: payment_methods, fields: [id, label, name, current, refundable]}
      by_staff: by_staff
    progress: {en: Checking the options, zh: 正在查询可选项}

  name_request:
    version: 1.0.0
    permission: read
    python: agents.orders:name_request
    owner: customer_id
    returns: [names, new_names, payment]
