# cython: freethreading_compatible=True
"""What this processor can run. Built for the oldest one, so that it is safe to load anywhere."""

cdef extern from *:
    """
    #if defined(_M_X64)
    #include <windows.h>
    #define KNNIDW_HAS(name, windows_code) IsProcessorFeaturePresent(windows_code)
    #elif defined(__x86_64__)
    #define KNNIDW_HAS(name, windows_code) __builtin_cpu_supports(name)
    #else
    #define KNNIDW_HAS(name, windows_code) 0
    #endif
    #define KNNIDW_HAS_AVX2 (KNNIDW_HAS("avx2", 40) && KNNIDW_HAS("fma", 40))
    #define KNNIDW_HAS_AVX512 (KNNIDW_HAS("avx512dq", 41) && KNNIDW_HAS("bmi2", 41))
    #define KNNIDW_QUOTE(list) #list
    #define KNNIDW_TEXT(list) KNNIDW_QUOTE(list)
    """
    const char* BUILT "KNNIDW_TEXT(KNNIDW_BUILT)"
    bint KNNIDW_HAS_AVX2
    bint KNNIDW_HAS_AVX512

SUPPORTED = ("avx512",) * KNNIDW_HAS_AVX512 + ("avx2",) * KNNIDW_HAS_AVX2 + ("baseline", "plain")
# Not every build holds them all: one for two kinds of Mac has no AVX.
RUNNABLE = tuple([target for target in SUPPORTED if target in BUILT.decode("ascii").split("+")])
