// The MEX function behind ptxfft_fft and its kin. Its first argument names the function.
//
// Memory comes from mxMalloc, which the interpreter frees after an error.

#include "plans.hpp"
#include "symmetry.hpp"

#if !MX_HAS_INTERLEAVED_COMPLEX
#error "build with -R2018a, as ptxfft_build does"
#endif

namespace {

void attach(mxArray *array, float *values) { mxSetSingles(array, values); }
void attach(mxArray *array, double *values) { mxSetDoubles(array, values); }
void attach(mxArray *array, std::complex<float> *values) {
    mxSetComplexSingles(array, reinterpret_cast<mxComplexSingle *>(values));
}
void attach(mxArray *array, std::complex<double> *values) {
    mxSetComplexDoubles(array, reinterpret_cast<mxComplexDouble *>(values));
}

// One request whose input and result both have elements, in precision T.
template <typename T>
class Transform {
  public:
    explicit Transform(const Request &request)
        : request(request),
          pages(request.pages),
          count(pages.count * pages.size[0] * pages.size[1]),
          halved(pages.transformed[0] && (pages.size[0] > 1 || !pages.transformed[1]) ? 0 : 1) {}

    mxArray *result() const {
        const void *input = mxGetData(request.input);
        if (mxIsComplex(request.input)) return of(static_cast<const Complex *>(input));
        return of(static_cast<const T *>(input));
    }

  private:
    using Complex = std::complex<T>;

    const Request &request;
    const Pages &pages;
    const std::size_t count;   // The elements of the result.
    const std::size_t halved;  // The dimension of which a real transform keeps half.

    mxArray *of(const Complex *input) const {
        const bool symmetric = is_symmetric<T>(pages, input);
        if (symmetric && request.inverse) return real_inverse(pages, input);
        if (request.symmetric) return taken_as_symmetric(input);
        Complex *output = allocate<Complex>();
        const ptxfft_direction direction = request.inverse ? PTXFFT_INVERSE : PTXFFT_FORWARD;
        run(work(PTXFFT_COMPLEX, direction, PTXFFT_NORM_BACKWARD), pages, input, output);
        return narrowed(output, symmetric);
    }

    // The inverse of real data is the conjugate of its scaled forward transform.
    mxArray *of(const T *input) const {
        if (request.symmetric) return taken_as_symmetric(input);
        Complex *output = allocate<Complex>();
        const ptxfft_norm norm = request.inverse ? PTXFFT_NORM_FORWARD : PTXFFT_NORM_BACKWARD;
        const std::size_t bytes =
            run(work(PTXFFT_REAL, PTXFFT_FORWARD, norm), pages, input, output);
        unfold(pages, halved, output, bytes / sizeof *output);
        if (request.inverse)
            std::transform(output, output + count, output,
                           [](Complex value) { return std::conj(value); });
        return narrowed(output, is_symmetric<T>(pages, input));
    }

    template <typename Element>
    mxArray *taken_as_symmetric(const Element *input) const {
        Complex *spectrum = allocate<Complex>();
        make_symmetric(pages, input, spectrum);
        mxArray *signal =
            real_inverse({pages.count, pages.size, pages.size, pages.transformed}, spectrum);
        mxFree(spectrum);
        return signal;
    }

    mxArray *real_inverse(const Pages &layout, const Complex *spectrum) const {
        T *output = allocate<T>();
        run(work(PTXFFT_REAL, PTXFFT_INVERSE, PTXFFT_NORM_BACKWARD), layout, spectrum, output);
        return array_of(output, mxREAL);
    }

    // The result is real if it is known to be, or if no imaginary part is left.
    mxArray *narrowed(Complex *values, bool is_real) const {
        const auto has_imaginary = [](Complex value) { return value.imag() != 0; };
        if (!is_real && std::any_of(values, values + count, has_imaginary))
            return array_of(values, mxCOMPLEX);
        T *reals = allocate<T>();
        std::transform(values, values + count, reals, [](Complex value) { return value.real(); });
        mxFree(values);
        return array_of(reals, mxREAL);
    }

    Work work(ptxfft_kind kind, ptxfft_direction direction, ptxfft_norm norm) const {
        return {sizeof(T) == sizeof(float) ? PTXFFT_F32 : PTXFFT_F64, kind, direction, norm,
                halved};
    }

    template <typename Element>
    Element *allocate() const {
        return static_cast<Element *>(mxMalloc(count * sizeof(Element)));
    }

    // The array takes over the memory.
    template <typename Element>
    mxArray *array_of(Element *values, mxComplexity complexity) const {
        mxArray *array = mxCreateNumericMatrix(0, 0, mxGetClassID(request.input), complexity);
        mxFree(mxGetData(array));
        attach(array, values);
        mxSetDimensions(array, request.dimensions.data(), request.dimensions.size());
        return array;
    }
};

mxArray *transform(const Request &request) {
    const std::vector<mwSize> &dimensions = request.dimensions;
    if (mxIsEmpty(request.input) || std::count(dimensions.begin(), dimensions.end(), 0) > 0)
        return mxCreateNumericArray(dimensions.size(), dimensions.data(),
                                    mxGetClassID(request.input), mxREAL);
    return mxIsSingle(request.input) ? Transform<float>(request).result()
                                     : Transform<double>(request).result();
}

}  // namespace

void mexFunction(int, mxArray *results[], int count, const mxArray *arguments[]) {
    const std::string name = count > 0 ? text_of(arguments[0]) : "";
    if (name == "fft" || name == "ifft" || name == "fft2" || name == "ifft2") {
        results[0] = transform(read_request(name, count - 1, arguments + 1));
    } else if (name == "device" && count <= 2) {
        if (count == 2) choose_device(text_of(arguments[1]).c_str());
        results[0] = mxCreateString(device_name());
    } else {
        mexErrMsgIdAndTxt("ptxfft:argument",
                          "call ptxfft_fft, _ifft, _fft2, _ifft2 or _device as its help says");
    }
}
