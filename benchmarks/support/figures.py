"""A measured figure, and its row in the table."""

from dataclasses import dataclass

_ROW = "  {:<50}{:>12}{:>12}  {:<32}{}"


@dataclass(frozen=True)
class Figure:
    """One without a target is only reported."""

    label: str
    ours: str
    baseline: str = ""
    target: str = ""
    met: bool | None = None

    def row(self, judged):
        verdict = "" if self.met is None or not judged else "met" if self.met else "MISSED"
        return _ROW.format(self.label, self.ours, self.baseline, self.target, verdict).rstrip()


def heading():
    return _ROW.format("", "Greenroom", "Baseline", "Target", "").rstrip()


def ms(seconds):
    return f"{1000 * seconds:,.{1 if seconds < 0.1 else 0}f} ms"


def compared(label, ours, baseline, most, show=ms):
    """A figure that may be `most` times its baseline."""
    target = f"{most:.2f} times at most: {ours / baseline:.2f}"
    return Figure(label, show(ours), show(baseline), target, bool(ours <= most * baseline))
