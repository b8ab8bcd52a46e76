function ptxfft_timing(sizes, runs)
%PTXFFT_TIMING  Times FFT2 and PTXFFT_FFT2 with tic and toc, on random matrices.
%   PTXFFT_TIMING prints the median of 11 calls, for sides of 128, 512, 1024 and 2048.
%   PTXFFT_TIMING(SIZES, RUNS) takes other sides, and another number of calls.
%   A first call, which makes the plan, is not counted. The copies to and from a GPU are,
%   and so is the copy that Octave makes of any MEX function's result.
if nargin < 1, sizes = [128 512 1024 2048]; end
if nargin < 2, runs = 11; end
fprintf('ptxfft runs on %s\n', ptxfft_device());
fprintf('%6s %7s %10s %17s %9s %11s\n', 'side', 'class', 'fft2 (ms)', 'ptxfft_fft2 (ms)', 'speed-up', 'difference');
for precision = {'single', 'double'}
    for side = sizes(:).'
        A = rand(side, precision{1});
        [theirs, expected] = timed(@fft2, A, runs);
        [ours, result] = timed(@ptxfft_fft2, A, runs);
        difference = norm(result(:) - expected(:)) / norm(expected(:));
        fprintf('%6d %7s %10.3f %17.3f %9.2f %11.1e\n', side, class(A), theirs, ours, theirs / ours, difference);
        if ~(difference < 20 * eps(class(A)))
            error('ptxfft:timing', 'the two results differ by %g', difference);
        end
    end
end
end

function [milliseconds, result] = timed(transform, A, runs)
result = transform(A);
elapsed = zeros(1, runs);
for call = 1:runs
    start = tic;
    result = transform(A);
    elapsed(call) = toc(start);
end
milliseconds = 1000 * median(elapsed);
end
