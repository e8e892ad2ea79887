# What every specialist that reads orders needs. A contract takes it with `include`, and its own keys win.

include: backend.yaml

entities:
  order_id:
    pattern: 'SO-\d{4,10}|#W\d{7}'
    remember: true
    spellings:
      '#?SO[ _-]{0,3}(\d{4,10})': 'SO-\1'
      'W(\d{7})': '#W\1'
      # Five bare digits, only where they cannot be a postcode, a house number or an amount.
      ? '(?:^|(?<=#)|(?<=order )|(?<=cancel )|(?<=track )|(?<=return )|(?<=is )|(?<=for )|(?<=about )|(?<=and )|(?<=wait, )|(?<=no wait )|(?<=[单消把查下是和呢的])|(?<=[单号消把查下是] ))(\d{5})(?! ?(?:(?-i:[A-Z][a-z])|points|[元块积号弄]|[.,]\d))'
      : 'SO-\1'
      # Or where they open a clause, and what is to be done with the order follows.
      '(?<=[,;、。 ])(\d{5})(?= ?(?:[的要也就帮请给]|取消|重[发开]|[退换改开查催]|[那这][个单笔]))': 'SO-\1'

words:
  status:
    pending: {en: not shipped yet, zh: 待发货}
    pending_modified: {en: "changed, not shipped yet", zh: 已修改，待发货}
    shipped: {en: on its way, zh: 运输中}
    delivered: {en: delivered, zh: 已签收}
    cancelled: {en: cancelled, zh: 已取消}
    return_requested: {en: being returned, zh: 退货中}
    exchange_requested: {en: being exchanged, zh: 换货中}
  # These pick an order by how it stands. A word that two states share picks neither.
  standing:
    pending: &unshipped {en: "unshipped hasn't shipped", zh: 没发 未发 待发}
    pending_modified: *unshipped
    shipped: {en: "way transit shipped hasn't arrived", zh: 路上 在途 运输 没到 未到}
    delivered: &arrived {en: arrived, zh: 已签}
    cancelled: {en: "-", zh: "-"}
    return_requested: *arrived
    exchange_requested: *arrived

errors:
  404: {en: I couldn't find that order in your account. Please check the number., zh: 在您的账户里没有找到这个订单，请核对订单号。}
  unsupported: {en: I can't do that here. Ask me for a person and our staff will help., zh: 这项业务暂时无法在这里办理，您可以让我转人工客服。}

tools:
  list_orders:
    version: 1.0.0
    permission: read
    python: agents.orders:list_orders
    owner: orders[].customer_id
    returns:
      orders: {from: orders, fields: {order_id: id, status: status, item_names: item_names, total: total, currency: currency}}
      more: more
    progress: {en: Looking up your orders, zh: 正在查询您的订单}

  get_order:
    version: 1.0.0
    permission: read
    python: agents.orders:get_order
    owner: customer_id
    returns:
      order_id: id
      status: status
      total: total
      currency: currency
    progress: {en: Looking up the order, zh: 正在查询订单}
