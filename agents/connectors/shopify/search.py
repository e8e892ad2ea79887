"""Shopify's search syntax, written so that what a customer typed is never read as a filter or a connective."""

import re

ON_SALE = "status:active AND published_status:published"
_MAX_WORDS = 10


def order_search(number: str) -> str:
    """Shopify matches a name loosely, so what this finds must still be compared."""
    quoted = re.sub(r'([\\"])', r"\\\1", number)
    return f'name:"#{quoted}" OR name:"{quoted}"'


def product_search(text: str) -> str | None:
    """Each word must begin a word of the product, so "mugs" is cut to find "Mug". None if the text has no word."""
    words = re.findall(r"\w+", text.lower())[:_MAX_WORDS]
    if text and not words:
        return None
    return " AND ".join([ON_SALE, *(f"{word.removesuffix('s') if len(word) > 3 else word}*" for word in words)])
