-- Hold a budget for work outside a turn.
return take_hold(ARGV[2], ARGV[3], cjson.decode(ARGV[4]))
