"""The gold-action replay: known writes, sent through a whole desk, and the records that they should leave."""
