"""Loops from other fields, which the planner was never tuned to. They are as those of `loops`."""

XY = (-2, -1)


def seismic_migration(xp, fft, wavefield, kz, slowness, depth):
    """One split step downwards, for each frequency and line of receivers."""
    shifted = fft.ifft(fft.fft(wavefield) * xp.exp(1j * depth * kz))
    return shifted * xp.exp(1j * depth * slowness)


def gravitational_wave_search(xp, fft, templates, strain, noise):
    """The loudest match of each template."""
    return xp.abs(fft.ifft(strain * xp.conj(templates) / (1.0 + noise**2))).max(-1)


def nmr_spectrum(xp, fft, decays, apodisation, phase):
    filled = fft.fft(decays * apodisation, 2 * decays.shape[-1])
    return (fft.fftshift(filled, (-1,)) * xp.exp(1j * phase)).real


def phase_field(xp, fft, mixture, k2, dt):
    """A semi-implicit step of the Cahn-Hilliard equation."""
    drive = fft.rfft2(mixture) - dt * k2**2 * fft.rfft2(mixture**3 - mixture)
    return fft.irfft2(drive / (1.0 + dt * k2**4))


def option_prices(xp, fft, characteristic, weights, damping):
    """Carr and Madan's method, for many models at once."""
    return damping * fft.fft(characteristic * weights).real


def cryo_em_power(xp, fft, particles, mask):
    """The mean power spectrum of each micrograph's particles."""
    return xp.log((xp.abs(fft.rfft2(particles * mask)) ** 2).mean(1))


def brain_phase(xp, fft, channels, band):
    """The phase and the amplitude of one band of an EEG."""
    analytic = fft.ifft(fft.fft(channels) * band)
    return analytic / (xp.abs(analytic) + 1.0), xp.abs(analytic)


def particle_mesh(xp, fft, charges, influence):
    """The long-range energy of each frame of a molecular simulation."""
    return (influence**2 * xp.abs(fft.rfftn(charges, axes=(1, 2, 3))) ** 2).sum((1, 2, 3))


UNSEEN = [
    (seismic_migration, "complex64 48,400,1500", "float32 400,1500", "float32 400,1500", 0.1),
    (gravitational_wave_search, "complex64 128,262144", "complex64 262144", "float32 262144"),
    (nmr_spectrum, "complex64 4096,4096", "float32 4096", "float32 8192"),
    (phase_field, "float64 24,768,768", "float64 768,385", 0.01),
    (option_prices, "complex128 4096,4096", "complex128 4096", "float64 4096"),
    (cryo_em_power, "float32 12,100,180,180", "float32 180,180"),
    (brain_phase, "float32 40,64,10000", "float32 10000"),
    (particle_mesh, "float32 64,96,96,96", "float32 96,96,49"),
]
