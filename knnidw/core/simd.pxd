# The operations of simd.h. A Vec is eight doubles, and a mask has one bit for each.

from libc.stdint cimport int32_t, uint64_t


cdef extern from "simd.h" nogil:
    const char* NAME "SIMD_NAME"

    ctypedef struct Vec "simd_vec":
        pass

    Vec splat "simd_splat" (double x)
    Vec load "simd_load" (const double* source)
    # Reads at most `count` values, and sets any other lanes to `fill`.
    Vec load_first "simd_load_first" (const double* source, size_t count, double fill)
    void store "simd_store" (double* target, Vec a)
    void store_ints "simd_store_ints" (int32_t* target, Vec a)
    # Packs the lanes in `mask` and returns their number. May overwrite all eight places.
    size_t compress "simd_compress" (double* target, Vec a, unsigned mask)

    Vec add "simd_add" (Vec a, Vec b)
    Vec sub "simd_sub" (Vec a, Vec b)
    Vec mul "simd_mul" (Vec a, Vec b)
    Vec div "simd_div" (Vec a, Vec b)
    Vec min "simd_min" (Vec a, Vec b)
    Vec max "simd_max" (Vec a, Vec b)
    Vec sqrt "simd_sqrt" (Vec a)
    # For positive a, a constant plus 2^40 times a piecewise linear log2(a). Never decreases.
    Vec rough_log "simd_rough_log" (Vec a)
    # Replaces the last 31 bits of each finite lane.
    Vec tag "simd_tag" (Vec a, uint64_t bits)
    double least "simd_least" (Vec a)
    double greatest "simd_greatest" (Vec a)

    unsigned less "simd_less" (Vec a, Vec b)
    unsigned at_most "simd_at_most" (Vec a, Vec b)
    Vec if_less "simd_if_less" (Vec a, Vec b, Vec yes, Vec no)
    Vec add_if_less "simd_add_if_less" (Vec a, Vec b, Vec total, Vec x)

    size_t count "simd_count" (unsigned mask)
    size_t lowest_bit "simd_lowest_bit" (uint64_t mask)

    # One register of floats, for estimates only: its width and rounding vary.
    ctypedef struct Floats "simd_floats":
        pass

    const size_t FLOAT_LANES "SIMD_FLOAT_LANES"
    Floats splat_floats "simd_splat_floats" (float x)
    Floats load_floats "simd_load_floats" (const float* source)
    void store_floats "simd_store_floats" (float* target, Floats a)
    Floats multiply_add "simd_multiply_add" (Floats a, Floats b, Floats total)
    unsigned floats_less "simd_floats_less" (Floats a, Floats b)
    void prefetch "simd_prefetch" (const double* soon_needed)
