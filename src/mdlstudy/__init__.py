"""When does minimum description length pick the right model?

The public names are loaded on first use, so importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mdlstudy.api.classifier import NetworkClassifier as NetworkClassifier
    from mdlstudy.api.compare import Comparison as Comparison
    from mdlstudy.api.compare import Performance as Performance
    from mdlstudy.api.compare import compare as compare
    from mdlstudy.api.edges import Edge as Edge
    from mdlstudy.api.learn import Learned as Learned
    from mdlstudy.api.learn import learn as learn
    from mdlstudy.api.networks import kl as kl
    from mdlstudy.api.networks import sample as sample
    from mdlstudy.api.predictions import Evaluation as Evaluation
    from mdlstudy.api.predictions import Posterior as Posterior
    from mdlstudy.api.predictions import evaluate as evaluate
    from mdlstudy.api.predictions import predict as predict
    from mdlstudy.api.predictions import query as query
    from mdlstudy.api.score import Score as Score
    from mdlstudy.api.score import score as score
    from mdlstudy.criteria.python import Family as Family
    from mdlstudy.data.dataset import Dataset as Dataset
    from mdlstudy.data.schema import Schema as Schema
    from mdlstudy.errors import InputError as InputError
    from mdlstudy.errors import LimitError as LimitError
    from mdlstudy.io.networks.files import read_network as read_network
    from mdlstudy.io.networks.files import write_network as write_network
    from mdlstudy.io.networks.foreign import from_pgmpy as from_pgmpy
    from mdlstudy.io.networks.foreign import to_pgmpy as to_pgmpy
    from mdlstudy.model.average import Average as Average
    from mdlstudy.model.base import Model as Model
    from mdlstudy.model.network import Network as Network
    from mdlstudy.text.selection import ngram as ngram
else:
    _PUBLIC = {
        "api.classifier": ("NetworkClassifier",),
        "api.compare": ("Comparison", "Performance", "compare"),
        "api.edges": ("Edge",),
        "api.learn": ("Learned", "learn"),
        "api.networks": ("kl", "sample"),
        "api.predictions": ("Evaluation", "Posterior", "evaluate", "predict", "query"),
        "api.score": ("Score", "score"),
        "criteria.python": ("Family",),
        "data.dataset": ("Dataset",),
        "data.schema": ("Schema",),
        "errors": ("InputError", "LimitError"),
        "io.networks.files": ("read_network", "write_network"),
        "io.networks.foreign": ("from_pgmpy", "to_pgmpy"),
        "model.average": ("Average",),
        "model.base": ("Model",),
        "model.network": ("Network",),
        "text.selection": ("ngram",),
    }
    _HOMES = {name: module for module, names in _PUBLIC.items() for name in names}
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return [*globals(), *__all__]
