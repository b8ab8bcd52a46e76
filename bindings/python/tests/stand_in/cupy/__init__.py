"""As much of CuPy as a run needs, in the host's memory, for the stand-in for the driver."""

from types import SimpleNamespace

import numpy
from numpy import dtype as dtype

from . import cuda


class ndarray:
    def __init__(self, shape, dtype):
        self._show(numpy.zeros(shape, dtype), cuda.runtime.getDevice())

    def _show(self, values, card):
        self._values, self.device = values, cuda.Device(card)
        self.data = SimpleNamespace(ptr=values.ctypes.data, device_id=card)
        for name in ["shape", "ndim", "dtype", "size", "strides", "itemsize", "flags"]:
            setattr(self, name, getattr(values, name))

    def _with(self, values):
        other = ndarray.__new__(ndarray)
        other._show(values, self.data.device_id)
        return other

    def __getitem__(self, index):
        return self._with(self._values[index])

    def __setitem__(self, index, other):
        self._values[index] = other._values

    def __len__(self):
        return len(self._values)

    def transpose(self, order):
        return self._with(self._values.transpose(order))

    def astype(self, dtype, order, copy):
        return self._with(self._values.astype(dtype, order=order, copy=copy))
