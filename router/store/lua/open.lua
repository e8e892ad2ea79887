-- Start a conversation.
return open_conversation(KEYS[3], unpack(ARGV, 2)) or {'opened'}
