/* Eight doubles at a time, on any processor.
 *
 * A simd_vec is always eight lanes wide and is made of as many registers ("parts") as that takes.
 * So each algorithm is written once, and rounds the same way on every instruction set.
 * A comparison gives a mask with one bit a lane. Loads and stores need no alignment.
 *
 * Define KNNIDW_AVX512, KNNIDW_AVX2 or KNNIDW_PLAIN to choose; the default is SSE2 or NEON.
 */
#ifndef KNNIDW_SIMD_H
#define KNNIDW_SIMD_H

#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "knnidw needs a little-endian processor"
#endif

#if defined(_MSC_VER)
#include <intrin.h>
#pragma fp_contract(off) /* before 2022, /fp:precise allowed fused multiply-adds */
#define SIMD_FUNCTION static __forceinline
#else
#define SIMD_FUNCTION static inline __attribute__((always_inline, unused))
#endif

/* A double with these bits set holds a 52-bit integer in its mantissa. */
#define SIMD_INTEGER_BITS 0x4330000000000000LL
#define SIMD_TAG_BITS 0x7FFFFFFFULL

SIMD_FUNCTION uint64_t simd_to_bits(double a) {
    uint64_t bits;
    memcpy(&bits, &a, sizeof bits);
    return bits;
}
SIMD_FUNCTION double simd_from_bits(uint64_t bits) {
    double a;
    memcpy(&a, &bits, sizeof a);
    return a;
}

#if defined(KNNIDW_AVX512)
#include <immintrin.h>
#define SIMD_NAME "avx512"
#define SIMD_WIDTH 8
#define SIMD_OP(name) _mm512_##name##_pd
typedef __m512d simd_part;
#define simd_part_less(a, b) _mm512_cmp_pd_mask(a, b, _CMP_LT_OQ)
#define simd_part_at_most(a, b) _mm512_cmp_pd_mask(a, b, _CMP_LE_OQ)
#define simd_part_if_less(a, b, yes, no) _mm512_mask_blend_pd(simd_part_less(a, b), no, yes)
#define simd_part_add_if_less(a, b, sum, x) _mm512_mask_add_pd(sum, simd_part_less(a, b), sum, x)
#define simd_part_load_first(p, count, fill) \
    _mm512_mask_loadu_pd(fill, (__mmask8)((1u << (count)) - 1), p)
#define simd_part_store_ints(p, a) _mm256_storeu_si256((__m256i *)(p), _mm512_cvttpd_epi32(a))
#define simd_part_compress(p, a, mask) \
    _mm512_storeu_pd(p, _mm512_mask_compress_pd(a, (__mmask8)(mask), a))
#define simd_part_rough_log(a) _mm512_castsi512_pd(_mm512_or_si512( \
    _mm512_srli_epi64(_mm512_castpd_si512(a), 12), _mm512_set1_epi64(SIMD_INTEGER_BITS)))
#define SIMD_FOLD(op, a) return _mm512_reduce_##op##_pd(a)

#elif defined(KNNIDW_AVX2)
#include <immintrin.h>
#define SIMD_NAME "avx2"
#define SIMD_WIDTH 4
#define SIMD_OP(name) _mm256_##name##_pd
typedef __m256d simd_part;
#define simd_part_less(a, b) _mm256_movemask_pd(_mm256_cmp_pd(a, b, _CMP_LT_OQ))
#define simd_part_at_most(a, b) _mm256_movemask_pd(_mm256_cmp_pd(a, b, _CMP_LE_OQ))
#define simd_part_if_less(a, b, yes, no) _mm256_blendv_pd(no, yes, _mm256_cmp_pd(a, b, _CMP_LT_OQ))
#define simd_part_add_if_less(a, b, sum, x) \
    _mm256_add_pd(sum, _mm256_and_pd(x, _mm256_cmp_pd(a, b, _CMP_LT_OQ)))
#define simd_part_store_ints(p, a) _mm_storeu_si128((__m128i *)(p), _mm256_cvttpd_epi32(a))
#define simd_part_rough_log(a) _mm256_castsi256_pd(_mm256_or_si256( \
    _mm256_srli_epi64(_mm256_castpd_si256(a), 12), _mm256_set1_epi64x(SIMD_INTEGER_BITS)))
#define SIMD_FOLD(op, a) \
    __m128d half = _mm_##op##_pd(_mm256_castpd256_pd128(a), _mm256_extractf128_pd(a, 1)); \
    return _mm_cvtsd_f64(_mm_##op##_pd(half, _mm_unpackhi_pd(half, half)))
SIMD_FUNCTION simd_part simd_part_load_first(const double *p, size_t count, simd_part fill) {
    __m256i wanted =
        _mm256_cmpgt_epi64(_mm256_set1_epi64x((long long)count), _mm256_setr_epi64x(0, 1, 2, 3));
    return _mm256_blendv_pd(fill, _mm256_maskload_pd(p, wanted), _mm256_castsi256_pd(wanted));
}
SIMD_FUNCTION void simd_part_compress(double *p, simd_part a, unsigned mask) {
#define SIMD_LANES(a, b, c, d) {2*a, 2*a + 1, 2*b, 2*b + 1, 2*c, 2*c + 1, 2*d, 2*d + 1}
    static const int32_t order[16][8] = {
        SIMD_LANES(0, 0, 0, 0), SIMD_LANES(0, 0, 0, 0), SIMD_LANES(1, 0, 0, 0),
        SIMD_LANES(0, 1, 0, 0), SIMD_LANES(2, 0, 0, 0), SIMD_LANES(0, 2, 0, 0),
        SIMD_LANES(1, 2, 0, 0), SIMD_LANES(0, 1, 2, 0), SIMD_LANES(3, 0, 0, 0),
        SIMD_LANES(0, 3, 0, 0), SIMD_LANES(1, 3, 0, 0), SIMD_LANES(0, 1, 3, 0),
        SIMD_LANES(2, 3, 0, 0), SIMD_LANES(0, 2, 3, 0), SIMD_LANES(1, 2, 3, 0),
        SIMD_LANES(0, 1, 2, 3)};
    _mm256_storeu_pd(p, _mm256_castps_pd(_mm256_permutevar8x32_ps(
        _mm256_castpd_ps(a), _mm256_loadu_si256((const __m256i *)order[mask]))));
}

#elif !defined(KNNIDW_PLAIN) && (defined(__SSE2__) || defined(_M_X64))
#include <emmintrin.h>
#define SIMD_NAME "sse2"
#define SIMD_WIDTH 2
#define SIMD_OP(name) _mm_##name##_pd
typedef __m128d simd_part;
#define simd_part_less(a, b) _mm_movemask_pd(_mm_cmplt_pd(a, b))
#define simd_part_at_most(a, b) _mm_movemask_pd(_mm_cmple_pd(a, b))
#define simd_part_if_less(a, b, yes, no) \
    _mm_or_pd(_mm_and_pd(_mm_cmplt_pd(a, b), yes), _mm_andnot_pd(_mm_cmplt_pd(a, b), no))
#define simd_part_add_if_less(a, b, sum, x) _mm_add_pd(sum, _mm_and_pd(x, _mm_cmplt_pd(a, b)))
#define simd_part_load_first(p, count, fill) _mm_loadl_pd(fill, p)
#define simd_part_store_ints(p, a) _mm_storel_epi64((__m128i *)(p), _mm_cvttpd_epi32(a))
#define simd_part_compress(p, a, mask) (_mm_store_sd(p, a), _mm_storeh_pd((p) + ((mask) & 1), a))
#define simd_part_rough_log(a) _mm_castsi128_pd(_mm_or_si128( \
    _mm_srli_epi64(_mm_castpd_si128(a), 12), _mm_set1_epi64x(SIMD_INTEGER_BITS)))
#define SIMD_FOLD(op, a) return _mm_cvtsd_f64(_mm_##op##_pd(a, _mm_unpackhi_pd(a, a)))

#elif !defined(KNNIDW_PLAIN) && (defined(__aarch64__) || defined(_M_ARM64))
#include <arm_neon.h>
#define SIMD_NAME "neon"
#define SIMD_WIDTH 2
#define SIMD_OP(name) v##name##q_f64
typedef float64x2_t simd_part;
#define simd_part_load(p) vld1q_f64(p)
#define simd_part_store(p, a) vst1q_f64(p, a)
#define simd_part_splat(x) vdupq_n_f64(x)
#define simd_part_bits(flags) ((vgetq_lane_u64(flags, 0) & 1) | (vgetq_lane_u64(flags, 1) & 2))
#define simd_part_less(a, b) simd_part_bits(vcltq_f64(a, b))
#define simd_part_at_most(a, b) simd_part_bits(vcleq_f64(a, b))
#define simd_part_if_less(a, b, yes, no) vbslq_f64(vcltq_f64(a, b), yes, no)
#define simd_part_add_if_less(a, b, sum, x) simd_part_if_less(a, b, vaddq_f64(sum, x), sum)
#define simd_part_load_first(p, count, fill) vld1q_lane_f64(p, fill, 0)
#define simd_part_store_ints(p, a) vst1_s32(p, vmovn_s64(vcvtq_s64_f64(a)))
#define simd_part_compress(p, a, mask) \
    (vst1q_lane_f64(p, a, 0), vst1q_lane_f64((p) + ((mask) & 1), a, 1))
#define simd_part_tag(a, bits) \
    vbslq_f64(vdupq_n_u64(SIMD_TAG_BITS), vreinterpretq_f64_u64(vdupq_n_u64(bits)), a)
#define simd_part_rough_log(a) vreinterpretq_f64_u64( \
    vorrq_u64(vshrq_n_u64(vreinterpretq_u64_f64(a), 12), vdupq_n_u64(SIMD_INTEGER_BITS)))
#define SIMD_FOLD(op, a) return v##op##vq_f64(a)

#else
#define SIMD_NAME "plain"
#define SIMD_WIDTH 1
#define SIMD_OP(name) simd_plain_##name
typedef double simd_part;
#define simd_plain_loadu(p) (*(p))
#define simd_plain_storeu(p, a) (*(p) = (a))
#define simd_plain_set1(x) (x)
#define simd_plain_add(a, b) ((a) + (b))
#define simd_plain_sub(a, b) ((a) - (b))
#define simd_plain_mul(a, b) ((a) * (b))
#define simd_plain_div(a, b) ((a) / (b))
#define simd_plain_min(a, b) ((a) < (b) ? (a) : (b))
#define simd_plain_max(a, b) ((a) > (b) ? (a) : (b))
#define simd_plain_sqrt(a) sqrt(a)
#define simd_part_less(a, b) ((a) < (b))
#define simd_part_at_most(a, b) ((a) <= (b))
#define simd_part_if_less(a, b, yes, no) ((a) < (b) ? (yes) : (no))
#define simd_part_add_if_less(a, b, sum, x) ((sum) + ((a) < (b) ? (x) : 0.0))
#define simd_part_load_first(p, count, fill) (fill)
#define simd_part_store_ints(p, a) (*(p) = (int32_t)(a))
#define simd_part_compress(p, a, mask) (*(p) = (a))
#define SIMD_FOLD(op, a) return a
#define simd_part_tag(a, bits) simd_from_bits((simd_to_bits(a) & ~SIMD_TAG_BITS) | (bits))
#define simd_part_rough_log(a) simd_from_bits(simd_to_bits(a) >> 12 | SIMD_INTEGER_BITS)
#endif

#ifndef simd_part_tag
#define simd_part_tag(a, bits) SIMD_OP(or)(simd_part_splat(simd_from_bits(bits)), \
    SIMD_OP(and)(a, simd_part_splat(simd_from_bits(~SIMD_TAG_BITS))))
#endif

#ifndef simd_part_load
#define simd_part_load(p) SIMD_OP(loadu)(p)
#define simd_part_store(p, a) SIMD_OP(storeu)(p, a)
#define simd_part_splat(x) SIMD_OP(set1)(x)
#endif

/* One register of floats, for estimates. Their rounding may differ between instruction sets. */

#if SIMD_WIDTH == 8
typedef __m512 simd_floats;
#define SIMD_FLOAT_OP(name) _mm512_##name##_ps
#define simd_floats_less(a, b) _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ)
#define simd_multiply_add(a, b, sum) _mm512_fmadd_ps(a, b, sum)
#elif SIMD_WIDTH == 4
typedef __m256 simd_floats;
#define SIMD_FLOAT_OP(name) _mm256_##name##_ps
#define simd_floats_less(a, b) (unsigned)_mm256_movemask_ps(_mm256_cmp_ps(a, b, _CMP_LT_OQ))
#define simd_multiply_add(a, b, sum) _mm256_fmadd_ps(a, b, sum)
#elif SIMD_WIDTH == 2 && (defined(__SSE2__) || defined(_M_X64))
typedef __m128 simd_floats;
#define SIMD_FLOAT_OP(name) _mm_##name##_ps
#define simd_floats_less(a, b) (unsigned)_mm_movemask_ps(_mm_cmplt_ps(a, b))
#define simd_multiply_add(a, b, sum) _mm_add_ps(_mm_mul_ps(a, b), sum)
#elif SIMD_WIDTH == 2
typedef float32x4_t simd_floats;
#define simd_load_floats(p) vld1q_f32(p)
#define simd_store_floats(p, a) vst1q_f32(p, a)
#define simd_splat_floats(x) vdupq_n_f32(x)
#define simd_multiply_add(a, b, sum) vfmaq_f32(sum, a, b)
SIMD_FUNCTION unsigned simd_floats_less(simd_floats a, simd_floats b) {
    static const uint32_t bits[4] = {1, 2, 4, 8};
    return vaddvq_u32(vandq_u32(vcltq_f32(a, b), vld1q_u32(bits)));
}
#else
typedef float simd_floats;
#define SIMD_FLOAT_OP(name) simd_plain_##name
#define simd_floats_less(a, b) ((a) < (b))
#define simd_multiply_add(a, b, sum) ((a) * (b) + (sum))
#endif

#define SIMD_FLOAT_LANES (sizeof(simd_floats) / sizeof(float))
#ifndef simd_load_floats
#define simd_load_floats(p) SIMD_FLOAT_OP(loadu)(p)
#define simd_store_floats(p, a) SIMD_FLOAT_OP(storeu)(p, a)
#define simd_splat_floats(x) SIMD_FLOAT_OP(set1)(x)
#endif

#if defined(_MSC_VER) && defined(_M_X64) /* MinGW defines the second too */
#define simd_prefetch(p) _mm_prefetch((const char *)(p), _MM_HINT_T0)
#elif defined(_MSC_VER)
#define simd_prefetch(p) ((void)(p))
#else
#define simd_prefetch(p) __builtin_prefetch(p)
#endif

/* Bit masks */

SIMD_FUNCTION size_t simd_count(unsigned mask) {
#if SIMD_WIDTH < 4 /* No instruction is assured: look up each half of the eight bits. */
    return (size_t)((0x4332322132212110ULL >> 4 * (mask & 15) & 15) +
                    (0x4332322132212110ULL >> 4 * (mask >> 4) & 15));
#else
    return (size_t)_mm_popcnt_u32(mask);
#endif
}

SIMD_FUNCTION size_t simd_lowest_bit(uint64_t mask) {
#if defined(_MSC_VER)
    unsigned long index;
    _BitScanForward64(&index, mask);
    return index;
#else
    return (size_t)__builtin_ctzll(mask);
#endif
}

/* Eight lanes, part by part. Written out, as compilers keep loops over parts in memory. */

typedef struct { simd_part part[8 / SIMD_WIDTH]; } simd_vec;

#define SIMD_AT(index, statement) { enum { i = index, lane = i * SIMD_WIDTH }; statement; }
#if SIMD_WIDTH == 8
#define SIMD_EACH(s) SIMD_AT(0, s)
#elif SIMD_WIDTH == 4
#define SIMD_EACH(s) SIMD_AT(0, s) SIMD_AT(1, s)
#elif SIMD_WIDTH == 2
#define SIMD_EACH(s) SIMD_AT(0, s) SIMD_AT(1, s) SIMD_AT(2, s) SIMD_AT(3, s)
#else
#define SIMD_EACH(s) SIMD_AT(0, s) SIMD_AT(1, s) SIMD_AT(2, s) SIMD_AT(3, s) \
                     SIMD_AT(4, s) SIMD_AT(5, s) SIMD_AT(6, s) SIMD_AT(7, s)
#endif
#define SIMD_MAP(value) simd_vec out; SIMD_EACH(out.part[i] = value) return out
#define SIMD_MASK(test) unsigned mask = 0; SIMD_EACH(mask |= (unsigned)(test) << lane) return mask
#define SIMD_BINARY(op) SIMD_MAP(SIMD_OP(op)(a.part[i], b.part[i]))
#define SIMD_REDUCE(op) simd_part all = a.part[0]; \
    SIMD_EACH(if (i > 0) all = SIMD_OP(op)(all, a.part[i])) { SIMD_FOLD(op, all); }

SIMD_FUNCTION simd_vec simd_load(const double *p) { SIMD_MAP(simd_part_load(p + lane)); }
SIMD_FUNCTION simd_vec simd_splat(double x) { SIMD_MAP(simd_part_splat(x)); }
SIMD_FUNCTION simd_vec simd_add(simd_vec a, simd_vec b) { SIMD_BINARY(add); }
SIMD_FUNCTION simd_vec simd_sub(simd_vec a, simd_vec b) { SIMD_BINARY(sub); }
SIMD_FUNCTION simd_vec simd_mul(simd_vec a, simd_vec b) { SIMD_BINARY(mul); }
SIMD_FUNCTION simd_vec simd_div(simd_vec a, simd_vec b) { SIMD_BINARY(div); }
SIMD_FUNCTION simd_vec simd_min(simd_vec a, simd_vec b) { SIMD_BINARY(min); }
SIMD_FUNCTION simd_vec simd_max(simd_vec a, simd_vec b) { SIMD_BINARY(max); }
SIMD_FUNCTION simd_vec simd_sqrt(simd_vec a) { SIMD_MAP(SIMD_OP(sqrt)(a.part[i])); }
SIMD_FUNCTION simd_vec simd_rough_log(simd_vec a) { SIMD_MAP(simd_part_rough_log(a.part[i])); }
SIMD_FUNCTION simd_vec simd_tag(simd_vec a, uint64_t bits) {
    SIMD_MAP(simd_part_tag(a.part[i], bits));
}
SIMD_FUNCTION double simd_least(simd_vec a) { SIMD_REDUCE(min) }
SIMD_FUNCTION double simd_greatest(simd_vec a) { SIMD_REDUCE(max) }

SIMD_FUNCTION unsigned simd_less(simd_vec a, simd_vec b) {
    SIMD_MASK(simd_part_less(a.part[i], b.part[i]));
}
SIMD_FUNCTION unsigned simd_at_most(simd_vec a, simd_vec b) {
    SIMD_MASK(simd_part_at_most(a.part[i], b.part[i]));
}
SIMD_FUNCTION simd_vec simd_if_less(simd_vec a, simd_vec b, simd_vec yes, simd_vec no) {
    SIMD_MAP(simd_part_if_less(a.part[i], b.part[i], yes.part[i], no.part[i]));
}
SIMD_FUNCTION simd_vec simd_add_if_less(simd_vec a, simd_vec b, simd_vec sum, simd_vec x) {
    SIMD_MAP(simd_part_add_if_less(a.part[i], b.part[i], sum.part[i], x.part[i]));
}
SIMD_FUNCTION simd_vec simd_load_first(const double *p, size_t count, double fill) {
    if (count >= 8) return simd_load(p);
    { SIMD_MAP(count >= lane + SIMD_WIDTH ? simd_part_load(p + lane)
               : count > lane ? simd_part_load_first(p + lane, count - lane, simd_part_splat(fill))
                              : simd_part_splat(fill)); }
}
SIMD_FUNCTION void simd_store(double *p, simd_vec a) {
    SIMD_EACH(simd_part_store(p + lane, a.part[i]))
}
SIMD_FUNCTION void simd_store_ints(int32_t *p, simd_vec a) {
    SIMD_EACH(simd_part_store_ints(p + lane, a.part[i]))
}
SIMD_FUNCTION size_t simd_compress(double *p, simd_vec a, unsigned mask) {
    SIMD_EACH(simd_part_compress(p + simd_count(mask & ((1u << lane) - 1)), a.part[i],
                                 mask >> lane & ((1u << SIMD_WIDTH) - 1)))
    return simd_count(mask);
}

#endif
