function name = ptxfft_device(varargin)
%PTXFFT_DEVICE  Says or chooses where transforms run.
%   NAME = PTXFFT_DEVICE names the device. At first it is the one in the environment
%   variable PTXFFT_DEVICE, or else the first GPU, or the CPU if there is none.
%   NAME = PTXFFT_DEVICE(CHOICE) frees all plans, and changes to 'auto', 'gpu', 'gpu:N',
%   'cpu', 'sim' or a list such as 'gpu:0,gpu:1'.
%
%   The 16 most recent plans are kept. CLEAR FUNCTIONS frees them too.
name = ptxfft_mex('device', varargin{:});
end
