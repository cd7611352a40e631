"""Parameter checks, seeds, errors that name their place, and files that are written whole."""

from sklspk.utils._errors import located
from sklspk.utils._files import replacing
from sklspk.utils._params import Range, check_choice, check_count, check_number, check_range, draw
from sklspk.utils._seeds import RandomState, draw_seed, mix_seeds

__all__ = [
    "RandomState",
    "Range",
    "check_choice",
    "check_count",
    "check_number",
    "check_range",
    "draw",
    "draw_seed",
    "located",
    "mix_seeds",
    "replacing",
]
