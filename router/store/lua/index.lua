-- List a confirmed proposal under its customer, if it is not listed yet.
if redis.call('HEXISTS', conversation, 'proposal:' .. ARGV[2]) == 1 then note_confirmed(ARGV[2]) end
