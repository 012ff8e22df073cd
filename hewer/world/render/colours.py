"""Colours as words: red, green and blue in the low three bytes, and for a texel its opacity in the fourth.

A share is a whole number from 0 to `ALL`. Red and blue are worked on together, with room for a share between them.
"""

from hewer._jit.compiler import inline

ALL = 256
RED_BLUE = 0xFF00FF
GREEN = 0xFF00
WHITE = 0xFFFFFF


def rgb(red: int, green: int, blue: int) -> int:
    """For constants."""
    return red | green << 8 | blue << 16


@inline
def opacity_of(texel: int) -> int:
    """As a share."""
    return (texel >> 24 & 255) + (texel >> 31 & 1)


@inline
def scaled(colour: int, share: int) -> int:
    return ((colour & RED_BLUE) * share >> 8 & RED_BLUE) | ((colour & GREEN) * share >> 8 & GREEN)


@inline
def mixed(colour: int, other: int, share: int) -> int:
    """With that share of the other."""
    red_blue = (colour & RED_BLUE) * (ALL - share) + (other & RED_BLUE) * share
    green = (colour & GREEN) * (ALL - share) + (other & GREEN) * share
    return (red_blue >> 8 & RED_BLUE) | (green >> 8 & GREEN)


@inline
def tinted(colour: int, light: int) -> int:
    """Each channel times the light's, where 255 stands for one."""
    red = (colour & 255) * ((light & 255) + 1) >> 8
    green = (colour >> 8 & 255) * ((light >> 8 & 255) + 1) & 0xFF00
    blue = (colour >> 16 & 255) * ((light >> 16 & 255) + 1) & 0xFF00
    return red | green | blue << 8
