"""Which forecasting model should I use on this series?"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tccast.api.run import Run as Run
    from tccast.api.verbs import compare as compare
    from tccast.api.verbs import look as look
    from tccast.api.verbs import profile as profile
    from tccast.core.dataset import Dataset as Dataset
    from tccast.core.errors import InputError as InputError
    from tccast.core.forecast import Forecast as Forecast
    from tccast.core.history import History as History
    from tccast.core.model import Context as Context
    from tccast.core.model import EachOrigin as EachOrigin
    from tccast.core.model import Forecaster as Forecaster
    from tccast.core.model import Model as Model
    from tccast.core.task import Task as Task
    from tccast.workflows.loading import load as load

# Imported on first use, so that `tccast --help` and the job runner start without pandas.
_HOMES = {
    "compare": "api.verbs",
    "look": "api.verbs",
    "profile": "api.verbs",
    "load": "workflows.loading",
    "Run": "api.run",
    "Dataset": "core.dataset",
    "InputError": "core.errors",
    "Forecast": "core.forecast",
    "History": "core.history",
    "Context": "core.model",
    "EachOrigin": "core.model",
    "Forecaster": "core.model",
    "Model": "core.model",
    "Task": "core.task",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'tccast' has no attribute '{name}'")
    return getattr(import_module(f"tccast.{_HOMES[name]}"), name)
