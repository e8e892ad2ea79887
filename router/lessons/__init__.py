"""What operators teach a running desk: the intent that a message means, or the answer to a question."""
