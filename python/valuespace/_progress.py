from typing import Any


class Bars:
    """A progress bar for each phase in turn, on a terminal or in a notebook."""

    def __init__(self) -> None:
        self._phase = ""
        self._bar: Any = None

    def __call__(self, phase: str, share: float) -> None:
        if phase != self._phase:
            # Not at the top, since in a notebook it loads much that few programs need.
            from tqdm.auto import tqdm

            self.close()
            layout = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
            self._phase = phase
            self._bar = tqdm(desc=phase, total=1, leave=False, disable=None, bar_format=layout)
        self._bar.update(share - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
