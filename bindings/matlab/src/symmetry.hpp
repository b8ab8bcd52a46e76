// Conjugate symmetry, X(k) = conj(X(-k)) along the transformed dimensions.
//
// MATLAB gives a real inverse only of a spectrum that has it exactly. So the spectrum of real data
// is computed in half and mirrored, and `ifft(fft(x))` is then real.

#pragma once

#include "request.hpp"

#include <algorithm>
#include <complex>
#include <cstring>

// The index of the opposite frequency along a dimension.
inline std::size_t opposite(const Pages &pages, std::size_t dimension, std::size_t index) {
    return pages.transformed[dimension] && index > 0 ? pages.size[dimension] - index : index;
}

// An element of the input once it is padded. `Element` is T or std::complex<T>.
template <typename T, typename Element>
std::complex<T> padded(const Pages &pages, const Element *input, std::size_t page, std::size_t row,
                       std::size_t column) {
    if (row >= pages.given[0] || column >= pages.given[1]) return {};
    return input[(page * pages.given[1] + column) * pages.given[0] + row];
}

template <typename T, typename Element>
bool is_symmetric(const Pages &pages, const Element *input) {
    for (std::size_t page = 0; page < pages.count; page++)
        for (std::size_t column = 0; column < std::min(pages.size[1], pages.given[1]); column++)
            for (std::size_t row = 0; row < std::min(pages.size[0], pages.given[0]); row++) {
                const auto twin = padded<T>(pages, input, page, opposite(pages, 0, row),
                                            opposite(pages, 1, column));
                if (padded<T>(pages, input, page, row, column) != std::conj(twin)) return false;
            }
    return true;
}

// Makes whole pages symmetric. Of each pair it keeps the one that comes first along `halved`, or if
// they are level there, along the other dimension.
template <typename T>
void mirror(const Pages &pages, std::size_t halved, std::complex<T> *values) {
    const std::size_t rows = pages.size[0], columns = pages.size[1];
    for (std::size_t page = 0; page < pages.count; page++, values += rows * columns)
        for (std::size_t column = 0; column < columns; column++)
            for (std::size_t row = 0; row < rows; row++) {
                const Pair own{row, column},
                    twin{opposite(pages, 0, row), opposite(pages, 1, column)};
                const std::size_t deciding = own[halved] != twin[halved] ? halved : 1 - halved;
                std::complex<T> &value = values[column * rows + row];
                if (own[deciding] > twin[deciding])
                    value = std::conj(values[twin[1] * rows + twin[0]]);
                else if (own[deciding] == twin[deciding])
                    value.imag(0);
            }
}

// Turns the halves that a real transform has left end to end, `count` values in all, into whole
// pages.
template <typename T>
void unfold(const Pages &pages, std::size_t halved, std::complex<T> *values, std::size_t count) {
    const std::size_t whole = pages.size[0] * (halved == 0 ? 1 : pages.size[1]);
    const std::size_t runs = pages.count * (halved == 0 ? pages.size[1] : 1), half = count / runs;
    for (std::size_t run = runs; run-- > 1;)
        std::memmove(values + run * whole, values + run * half, half * sizeof *values);
    mirror(pages, halved, values);
}

// Pads or cuts the input, and replaces the half that MATLAB's 'symmetric' ignores.
template <typename T, typename Element>
void make_symmetric(const Pages &pages, const Element *input, std::complex<T> *values) {
    std::complex<T> *next = values;
    for (std::size_t page = 0; page < pages.count; page++)
        for (std::size_t column = 0; column < pages.size[1]; column++)
            for (std::size_t row = 0; row < pages.size[0]; row++)
                *next++ = padded<T>(pages, input, page, row, column);
    mirror(pages, 1, values);
}
