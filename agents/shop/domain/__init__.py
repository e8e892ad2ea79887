"""The shop's rules, with what each takes and answers."""
