"""Standard chat protocols, as other ways into the same conversations: AG-UI and OpenAI's chat completions."""
