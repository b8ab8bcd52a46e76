from ._core import LONG_POINTS as LONG_POINTS
from ._core import PLAN_DTYPES as PLAN_DTYPES
from ._core import Device as Device
from ._core import GpuError as GpuError
from ._core import Plan as Plan
from ._core import Stop as Stop
from ._core import describe_fft as describe_fft
from ._core import plan_fft as plan_fft
from ._dask import File as File
from ._dask import Stretch as Stretch
from ._dask import count_cards as count_cards
from ._signal import MODES as MODES
from ._signal import Segments as Segments
from ._signal import channel_grid as channel_grid
from ._signal import describe_convolution as describe_convolution
from ._signal import kept_span as kept_span
from ._signal import plan_channels as plan_channels
from ._signal import plan_convolution as plan_convolution
from ._signal import plan_ramp as plan_ramp
from ._signal import plan_spectra as plan_spectra
from ._signal import segment_grid as segment_grid
from ._signal import window_values as window_values
from ._signal import with_operand as with_operand

__version__: str
