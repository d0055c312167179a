"""Descriptors that show a model's settings and tables as the plain attributes that gensim has."""

import dataclasses
from typing import Any

import numpy as np

from w2v.errors import SettingError
from w2v.table import Table


class Setting:
    """A field of the model's `settings` or `runtime`. A new value is checked like the first."""

    def __init__(self, group: str = "settings") -> None:
        self._group = group

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, model: Any, owner: type | None = None) -> Any:
        return self if model is None else getattr(getattr(model, self._group), self._name)

    def __set__(self, model: Any, value: Any) -> None:
        changed = dataclasses.replace(getattr(model, self._group), **{self._name: value})
        setattr(model, self._group, changed)


class OutputTable:
    """One of the network's output tables, as a writable array."""

    def __init__(self, table: str, needs: str) -> None:
        self._table, self._needs = table, needs

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, model: Any, owner: type | None = None) -> Any:
        if model is None:
            return self
        table = getattr(model.network, self._table)
        if not len(table):
            raise AttributeError(f"{self._name} exists only with {self._needs} and a vocabulary")
        return table.expose()

    def __set__(self, model: Any, values: Any) -> None:
        array, shape = np.require(values, np.float32, ["C", "W", "E"]), self.__get__(model).shape
        if array.shape != shape:
            raise SettingError(f"{self._name} must have shape {shape}, not {array.shape}")
        setattr(model.network, self._table, Table(array, exposed=True))
