"""Label comments as homophobic, transphobic or neither."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hptclassify.ensemble.classifier import Classifier

__all__ = ["Classifier"]
__version__ = "0.2.0"


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `hptclassify --help` does not pay for numpy.
    if name == "Classifier":
        from hptclassify.ensemble.classifier import Classifier

        return Classifier
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
