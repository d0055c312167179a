"""Descriptors that show a model's settings and tables as the plain attributes that gensim has."""

from typing import Any

import numpy as np

from w2v.base.matrix import Matrix
from w2v.errors import SettingError
from w2v.model.network import Network


class Attribute:
    name: str

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name


class Setting(Attribute):
    """A field of the model's `settings` or `runtime`. A new value is checked like the first."""

    def __init__(self, group: str = "settings") -> None:
        self._group = group

    def __get__(self, model: Any, owner: type | None = None) -> Any:
        return self if model is None else getattr(getattr(model, self._group), self.name)

    def __set__(self, model: Any, value: Any) -> None:
        changed = getattr(model, self._group).changed(**{self.name: value})
        setattr(model, self._group, changed)
        if self._group == "settings":  # another mode may have replaced a rate that was given
            model.given = {name: getattr(changed, name) for name in (*model.given, self.name)}


class Structural(Setting):
    """One that the tables are built on."""

    def __set__(self, model: Any, value: Any) -> None:
        if value == self.__get__(model):
            return
        if len(model.wv) or (model.wv.subwords and model.wv.subwords.feature_count):
            raise SettingError(f"{self.name} cannot change once the model has words or features")
        super().__set__(model, value)
        reading, model.network = model.reading, Network(model.settings)
        model.wv.reading = reading


class Recorded(Attribute):
    """A field of the network's history."""

    def __init__(self, field: str) -> None:
        self._field = field

    def __get__(self, model: Any, owner: type | None = None) -> Any:
        return self if model is None else getattr(model.network.history, self._field)

    def __set__(self, model: Any, value: Any) -> None:
        setattr(model.network.history, self._field, np.asarray(value).item())  # JSON must hold it


class OutputTable(Attribute):
    """One of the network's output tables, as a writable array."""

    def __init__(self, table: str, needs: str) -> None:
        self._table, self._needs = table, needs

    def __get__(self, model: Any, owner: type | None = None) -> Any:
        if model is None:
            return self
        if not model.network.words_were_moved:  # else the user may be about to move these too
            model.network.fit_tables(model.settings)
        table = getattr(model.network, self._table)
        if not len(table):
            raise AttributeError(f"{self.name} exists only with {self._needs} and a vocabulary")
        return table.expose()

    def __set__(self, model: Any, values: Any) -> None:
        model.network.fit_tables(model.settings)
        array, shape = np.require(values, np.float32, ["C", "W", "E"]), self.__get__(model).shape
        if array.shape != shape:
            raise SettingError(f"{self.name} must have shape {shape}, not {array.shape}")
        setattr(model.network, self._table, Matrix(array, exposed=True))


class Absent(Attribute):
    """Something of gensim's that w2v does without. Using it says what to do instead."""

    def __init__(self, advice: str) -> None:
        self._advice = advice

    def __get__(self, model: Any, owner: type | None = None) -> Any:
        if model is None:
            return self
        raise AttributeError(f"w2v has no {self.name}: {self._advice}")

    def __set__(self, model: Any, value: Any) -> None:
        self.__get__(model)
