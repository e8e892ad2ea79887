"""What a message means in its conversation. No I/O."""
