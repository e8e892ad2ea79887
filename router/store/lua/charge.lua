-- Give a hold back, and charge what was spent under it.
release(ARGV[2], tonumber(ARGV[3]), tonumber(ARGV[4]))
return 1
