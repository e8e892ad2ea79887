"""The chat's accent colours, made from the shop's colour and kept readable in the light and the dark theme."""

import colorsys

_READABLE = 4.5
"""WCAG's contrast for text."""
# From web/shared/theme.css: the page, and the background nearest in lightness to what is written on it.
_LIGHT = "#fdfdfb", "#e7e8e2"
_DARK = "#171b1a", "#2b3230"


def contrast(one: str, other: str) -> float:
    darker, lighter = sorted(map(_luminance, (one, other)))
    return (lighter + 0.05) / (darker + 0.05)


def accents(colour: str, *, dark: bool) -> dict[str, str]:
    page, nearest = _DARK if dark else _LIGHT
    hue, lightness, saturation = colorsys.rgb_to_hls(*_channels(colour))
    soft = _written(*colorsys.hls_to_rgb(hue, 0.15 if dark else 0.94, min(saturation, 0.35 if dark else 0.6)))
    while min(contrast(colour, nearest), contrast(colour, soft)) < _READABLE:
        lightness = min(lightness + 0.01, 1) if dark else max(lightness - 0.01, 0)
        colour = _written(*colorsys.hls_to_rgb(hue, lightness, saturation))
    return {"accent": colour, "accent-soft": soft, "on-accent": page if dark else "#ffffff"}


def stylesheet(colour: str | None) -> str:
    if colour is None:
        return ""
    light, dark = (" ".join(f"--{k}: {v};" for k, v in accents(colour, dark=dark).items()) for dark in (False, True))
    return f":root {{ {light} }}\n@media (prefers-color-scheme: dark) {{ :root {{ {dark} }} }}\n"


def _channels(colour: str) -> list[float]:
    return [byte / 255 for byte in bytes.fromhex(colour[1:])]


def _written(*channels: float) -> str:
    return "#" + bytes(round(channel * 255) for channel in channels).hex()


def _luminance(colour: str) -> float:
    red, green, blue = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in _channels(colour))
    return float(0.2126 * red + 0.7152 * green + 0.0722 * blue)
