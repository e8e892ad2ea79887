# Where the shop is, and how its money is written. An amount comes with its currency's own number of decimals.

backend:
  url: ${SHOP_URL}
  headers: {Authorization: "Bearer ${SHOP_TOKEN}"}

words:
  # A currency that is not listed is written as its code.
  currency: {
    CNY: ¥, USD: $, EUR: €, GBP: £, JPY: JP¥, KRW: ₩, INR: ₹, VND: ₫, ILS: ₪, PHP: ₱, THB: ฿, TRY: ₺,
    AUD: A$, BRL: R$, CAD: CA$, HKD: HK$, MXN: MX$, NZD: NZ$, SGD: S$, TWD: NT$,
    AED: "AED ", CHF: "CHF ", CZK: "CZK ", DKK: "DKK ", KWD: "KWD ", NOK: "NOK ", PLN: "PLN ", SEK: "SEK ", ZAR: "ZAR "
  }
  # The key "" is what to say for a field that is blank.
  options: {"": {en: standard, zh: 标准款}}
