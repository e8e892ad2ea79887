entities:
  order_id:
    # The shop's own number, such as #1003, unless it is part of an address or follows a label, as in "Mug (white) #2".
    pattern: '(?<!\b(?:st|rd|dr|ln) )(?<!\b(?:apt|ave|ste|box|way|st\.|rd\.) )(?<!\b(?:unit|flat|room|road|lane|blvd|apt\.|ave\.) )(?<!\b(?:suite|drive|floor) )(?<!\b(?:street|avenue|option) )(?<!apartment )(?<!\) )#\d{1,10}'
    remember: true
    # Bare digits count only where they cannot be a postcode, a house number, a quantity or an amount.
    spellings:
      # The whole message.
      '^(\d{4,5})(?=[.?!。]?$)': '#\1'
      # After "order number".
      '(?:(?<=order#)|(?<=order # )|(?<=order number )|(?<=order number: )|(?<=order number is )|(?<=order no )|(?<=order no\. )|(?<=order id )|(?<=order: )|(?<=订单号)|(?<=订单号[ :是])|(?<=订单号[:是] ))(\d{1,10})': '#\1'
      # After "order" as a noun, or a long number after a verb, if no unit or name follows.
      ? '(?:(?<=order )(?<!\bto order )(?<!\bi order )(?<!\bwe order )|(?:(?<=cancel )|(?<=track )|(?<=return )|(?<=where is )|(?<=where.s )|(?<=status of )|(?<=what about )|(?<=invoice for )|(?<=address for )|(?<=address o[fn] )|(?<=from )(?!20[0-3]\d\b|\d+ to \d)|(?<=#\d{4} and )|(?<=(?:cel|ack|der|ers) \d{4} and ))(?=\d{4}))(\d{1,10})(?=$|[?!;)。]|[.,:](?!\d)| (?:and|or|is|isn|was|has|hasn|have|had|did|will|to|for|from|in|at|with|please|pls|now|yet|still|too|instead|because|but|as|so|that|which|it|i|status|cost|ship|shipped|arrive|arrived|came|been|be|never|not|going|thanks)\b)'
      : '#\1'
      # The same in Chinese.
      '(?:(?<=订单)|(?<=订单 )|(?:(?<=取消)|(?<=取消 )|(?<=[把查])|(?<=[把查] )|(?<=查下)|(?<=查一下)|(?<=查一下 ))(?=\d{4}))(\d{1,10})(?! ?(?:[元块件个只双套台张天周月年号弄室栋楼积份次]|小时|多|[.,]\d))': '#\1'
      '(?:^|(?<=我的)|(?<=我的 ))(\d{4,10})(?= ?(?:发货|到哪|到了|取消|退货|[那这][个笔]?订?单|的(?:订单|物流|地址|发票|退款|快递)))': '#\1'

