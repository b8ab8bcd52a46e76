function Y = ptxfft_fft(varargin)
%PTXFFT_FFT  Stands in for FFT.
%   Y = PTXFFT_FFT(X) transforms along the first dimension whose size is not 1.
%   Y = PTXFFT_FFT(X, N) first pads X with zeros, or cuts it, to length N.
%   Y = PTXFFT_FFT(X, N, DIM) works along DIM. N may be [].
%
%   Single input gives single. Double, integer, logical and sparse input give full double.
%   The transform of real input is exactly conjugate symmetric, and a result with no
%   imaginary part is real.
%
%   Where Octave and MATLAB differ, these functions follow MATLAB's manual: DIM may lie
%   beyond the last dimension, N must be whole, and an empty result keeps its other sizes.
%
%   See also PTXFFT_IFFT, PTXFFT_FFT2, PTXFFT_DEVICE.
Y = ptxfft_mex('fft', varargin{:});
end
