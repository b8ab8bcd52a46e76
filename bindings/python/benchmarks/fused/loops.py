"""Loops that people put a transform in. Each first takes modules of arrays and of transforms.

An argument is written as a dtype and a shape, such as ``"complex64 32,256,256"``, or is a number.
"""

XY = (-2, -1)


def multislice(xp, fft, psi, transmission, propagator):
    return fft.ifft2(propagator * fft.fft2(transmission * psi))


def diffraction(xp, fft, sample, probe):
    return xp.abs(fft.fftshift(fft.fft2(probe * sample), XY)) ** 2


def phase_retrieval(xp, fft, psi, amplitude):
    far = fft.fft2(psi, norm="ortho")
    return fft.ifft2(far * (amplitude / (xp.abs(far) + 1.0)), norm="ortho")


def fibre(xp, fft, pulse, dispersion, step):
    kerr = xp.exp(1j * step * xp.abs(pulse) ** 2)
    return fft.ifft(dispersion * fft.fft(pulse * kerr))


def centred(transform, fft, x):
    return fft.fftshift(transform(fft.ifftshift(x, XY), norm="ortho"), XY)


def sense(xp, fft, image, coils, mask):
    return mask * centred(fft.fft2, fft, coils * image)


def sense_adjoint(xp, fft, kspace, coils, mask):
    return (xp.conj(coils) * centred(fft.ifft2, fft, mask * kspace)).sum(1)


def screened_poisson(xp, fft, density, kx, ky, kz):
    return fft.irfftn(fft.rfftn(density) / (1.0 + kx * kx + ky * ky + kz * kz))


def deconvolution(xp, fft, guess, image, otf):
    ratio = image / (1.0 + xp.abs(fft.irfft2(otf * fft.rfft2(guess))))
    return guess * fft.irfft2(xp.conj(otf) * fft.rfft2(ratio))


def radar_map(xp, fft, chirps, window):
    cells = fft.fftshift(fft.rfft2(chirps.astype("float32") * window), (-2,))
    return 10 * xp.log10(xp.abs(cells) ** 2 + 1.0)


def coherence_scan(xp, fft, fringes, reference, window):
    scan = fft.fft((fringes.astype("float32") - reference) * window)
    return xp.log(xp.abs(scan[..., : fringes.shape[-1] // 2]) + 1.0)


def envelope(xp, fft, lines, analytic):
    return xp.abs(fft.ifft(analytic * fft.fft(lines)))


def best_match(xp, fft, before, after):
    return fft.irfft2(xp.conj(fft.rfft2(before)) * fft.rfft2(after)).max(XY)


def long_convolution(xp, fft, k, v, q, response):
    length = k.shape[-1]
    mixed = fft.irfft(response * fft.rfft(k.astype("float32") * v.astype("float32"), 2 * length))
    return (q.astype("float32") * mixed[..., :length]).astype(k.dtype)


def periodogram(xp, fft, segments, window):
    level = segments - segments.mean(-1, keepdims=True)
    return (xp.abs(fft.rfft(level * window)) ** 2).mean(1)


def registration(xp, fft, fixed, moving):
    cross = fft.fft2(fixed) * xp.conj(fft.fft2(moving))
    return xp.abs(fft.ifft2(cross / (xp.abs(cross) + 1.0))).max(XY)


def pulse_compression(xp, fft, echoes, chirp):
    length = echoes.shape[-1]
    return xp.abs(fft.ifft(xp.conj(chirp) * fft.fft(echoes, 2 * length))[..., :length]) ** 2


def gradient(xp, fft, field, kx, ky):
    spectrum = fft.rfft2(field)
    return fft.irfft2(1j * kx * spectrum), fft.irfft2(1j * ky * spectrum)


def autocorrelation(xp, fft, series):
    length = series.shape[-1]
    return fft.irfft(xp.abs(fft.rfft(series, 2 * length)) ** 2)[..., :length]


def delay(xp, fft, first, second):
    return xp.abs(fft.ifft(fft.fft(first) * xp.conj(fft.fft(second)))).max(-1)


def soft_threshold(xp, fft, image, level):
    spectrum = fft.rfft2(image, norm="ortho")
    size = xp.abs(spectrum)
    return fft.irfft2(spectrum * (xp.maximum(size - level, 0) / (size + 1e-3)), norm="ortho")


def power_spectrum(xp, fft, frames):
    return (xp.abs(fft.fftshift(fft.fft2(frames), XY)) ** 2).mean(0)


def normalised_spectrum(xp, fft, signal):
    size = xp.abs(fft.rfft(signal))
    return size / size.max(-1, keepdims=True)


def doppler(xp, fft, pulses, window):
    return xp.abs(fft.fftshift(fft.fft(pulses * window, axis=-2), (-2,)))


def cepstrum(xp, fft, frames, window):
    return fft.irfft(xp.log(xp.abs(fft.rfft(frames * window)) + 1.0))


# The loops and sizes that ptxfft aims at first.
MAIN = [
    (multislice, *["complex64 2048,128,128"] * 2, "complex64 128,128"),
    (multislice, "complex64 32,1024,1024", *["complex64 1024,1024"] * 2),
    (diffraction, "complex64 2048,128,128", "complex64 128,128"),
    (phase_retrieval, "complex64 512,256,256", "float32 512,256,256"),
    (fibre, "complex64 8192,4096", "complex64 4096", 0.01),
    (sense, "complex64 20,1,320,320", "complex64 20,16,320,320", "float32 320,1"),
    (sense_adjoint, *["complex64 20,16,320,320"] * 2, "float32 320,1"),
    (screened_poisson, "float64 256,256,256", "float64 256,1,1", "float64 256,1", "float64 129"),
    (deconvolution, *["float32 128,512,512"] * 2, "complex64 512,257"),
    (radar_map, "int16 2048,128,256", "float32 128,256"),
    (coherence_scan, "uint16 16384,2048", "float32 2048", "complex64 2048"),
    (envelope, "float32 16384,2000", "float32 2000"),
    (best_match, *["float32 8192,64,64"] * 2),
    (long_convolution, *["float16 32,768,2048"] * 3, "complex64 768,2049"),
]

# The same loops at other sizes, and more of their sort.
OTHER = [
    (multislice, "complex64 512,256,256", *["complex64 256,256"] * 2),
    (multislice, "complex128 64,500,500", *["complex128 500,500"] * 2),
    (diffraction, "complex64 128,512,512", "complex64 512,512"),
    (phase_retrieval, "complex64 8192,64,64", "float32 8192,64,64"),
    (phase_retrieval, "complex64 200,384,384", "float32 200,384,384"),
    (fibre, "complex64 512,65536", "complex64 65536", 0.01),
    (fibre, "complex128 16384,1024", "complex128 1024", 0.01),
    (sense, "complex64 64,1,256,256", "complex64 64,8,256,256", "float32 256,1"),
    (sense_adjoint, *["complex64 8,15,640,368"] * 2, "float32 368"),
    (screened_poisson, "float32 384,384,384", "float32 384,1,1", "float32 384,1", "float32 193"),
    (deconvolution, *["float32 2048,128,128"] * 2, "complex64 128,65"),
    (deconvolution, *["float32 16,1080,1920"] * 2, "complex64 1080,961"),
    (radar_map, "int16 512,256,512", "float32 256,512"),
    (coherence_scan, "uint16 32768,1280", "float32 1280", "complex64 1280"),
    (envelope, "float32 4096,8192", "float32 8192"),
    (best_match, *["float32 32768,32,32"] * 2),
    (best_match, *["float32 512,256,256"] * 2),
    (long_convolution, *["float16 8,768,8192"] * 3, "complex64 768,8193"),
    (long_convolution, *["float16 128,768,512"] * 3, "complex64 768,513"),
    (periodogram, "float32 256,256,1024", "float32 1024"),
    (registration, *["complex64 64,512,512"] * 2),
    (pulse_compression, "complex64 8192,3000", "complex64 6000"),
    (gradient, "float32 32,1024,1024", "float32 513", "float32 1024,1"),
    (autocorrelation, "float32 8192,4096"),
    (delay, *["complex64 8192,2048"] * 2),
    (soft_threshold, "float32 1024,200,200", 0.5),
    (power_spectrum, "complex64 512,256,256"),
    (normalised_spectrum, "float32 16384,4096"),
    (doppler, "complex64 64,256,2048", "float32 256,1"),
    (cepstrum, "float32 131072,400", "float32 400"),
]
