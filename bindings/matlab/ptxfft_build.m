function ptxfft_build(library_folder, include_folder)
%PTXFFT_BUILD  Compiles the MEX function, with a copy of the C library beside it.
%   PTXFFT_BUILD takes the archive's library, or in a checkout the one from
%       cargo build --release --manifest-path bindings/c/Cargo.toml
%   PTXFFT_BUILD(LIBRARY_FOLDER, INCLUDE_FOLDER) takes it and ptxfft.h from other folders.
%   A session that has used ptxfft keeps the library that it loaded, so restart it afterwards.
here = fileparts(mfilename('fullpath'));
defaults = fullfile(fileparts(here), {'lib', 'include'});
if ~isfolder(defaults{2})
    defaults = fullfile(fileparts(here), {'target/release', 'c/include'});
end
if nargin < 1, library_folder = defaults{1}; end
if nargin < 2, include_folder = defaults{2}; end
if ispc, libraries = {'ptxfft.dll.lib', 'ptxfft.dll'}; else, libraries = {'libptxfft.so'}; end
files = [fullfile(library_folder, libraries), {fullfile(include_folder, 'ptxfft.h')}];
for file = files(~isfile(files))
    error('ptxfft:build', 'there is no %s; see help ptxfft_build', file{1});
end

% Only the functions of this folder see what is in `private`.
target = fullfile(here, 'private');
clear('ptxfft_mex');
if ~isfolder(target), mkdir(target); end
for file = files
    % Writing over a library that is loaded would crash the program that has it.
    [~, name, extension] = fileparts(file{1});
    copy = fullfile(target, [name extension]);
    if isfile(copy), delete(copy); end
    [copied, reason] = copyfile(file{1}, copy);
    if ~copied
        error('ptxfft:build', 'cannot write %s: %s; if it is in use, restart first', copy, reason);
    end
end

if exist('OCTAVE_VERSION', 'builtin')
    % Its mex passes these through a second shell.
    output = {'-o', ['\"' target '\"/ptxfft_mex.' mexext]};
    search = {'-Wl,-rpath,''\$ORIGIN'''};
else
    output = {'-outdir', target};
    search = {['LDFLAGS=$LDFLAGS -Wl,-rpath,"' target '"']};
end
if ispc, linking = fullfile(target, libraries(1)); else, linking = [{'-lptxfft'}, search]; end
sources = fullfile(here, 'src', {'ptxfft_mex.cpp', 'plans.cpp', 'request.cpp'});
mex('-R2018a', output{:}, ['-I' target], ['-L' target], sources{:}, linking{:});
rehash;
end
