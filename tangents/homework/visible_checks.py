# Run this cell first. The checks look at the form of an answer, not at whether it is right.
import inspect
from typing import Any

import numpy as np


def check_form(answer: Any, shape: tuple) -> None:
    if answer is None or answer is Ellipsis:
        print("Not attempted yet.")
        return
    try:
        numbers = np.squeeze(answer)
        usable = numbers.dtype.kind not in "USc" and np.isfinite(numbers.astype(float)).all()
    except (TypeError, ValueError):
        usable = False
    if not usable:
        print("Not yet: the answer must be made of real, finite numbers.")
    elif numbers.shape != shape:
        wanted = f"have shape {shape}" if shape else "be one number"
        print(f"Not yet: the answer has shape {numbers.shape}, and should {wanted}.")
    else:
        print("The form is right. The value is judged after you submit.")


def check_call(function: Any, example: tuple, shape: tuple) -> None:
    check_form(function(*example), shape)


def check_signature(function: Any, arguments: int) -> None:
    inspect.signature(function).bind(*[None] * arguments)
    print("It takes the right arguments. Try it on an example of your own before you submit.")
