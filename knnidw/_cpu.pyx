# cython: freethreading_compatible=True
"""What this processor can run. Built for the oldest one, so that it is safe to load anywhere."""

cdef extern from *:
    """
    #if defined(_M_X64) && defined(_MSC_VER)
    #include <intrin.h>
    #define knnidw_cpuid(leaf, out) __cpuidex((int*)(out), leaf, 0)
    #define knnidw_saved_state() ((unsigned)_xgetbv(0))
    #elif defined(__x86_64__)
    #include <cpuid.h>
    static void knnidw_cpuid(unsigned leaf, unsigned* out) {
        __cpuid_count(leaf, 0, out[0], out[1], out[2], out[3]);
    }
    static unsigned knnidw_saved_state(void) {
        unsigned state;
        __asm__ volatile("xgetbv" : "=a"(state) : "c"(0) : "edx");
        return state;
    }
    #else
    #define knnidw_cpuid(leaf, out) ((void)(leaf))
    #define knnidw_saved_state() 0u
    #endif
    #define KNNIDW_QUOTE(list) #list
    #define KNNIDW_TEXT(list) KNNIDW_QUOTE(list)
    """
    const char* BUILT "KNNIDW_TEXT(KNNIDW_BUILT)"
    void read_cpuid "knnidw_cpuid" (unsigned leaf, unsigned* registers)
    unsigned saved_state "knnidw_saved_state" ()

cdef enum:
    EAX, EBX, ECX, EDX

# All that any compiler may use under the flags of setup.py: the levels x86-64-v3 and v4.
cdef set AVX2 = {"popcnt", "movbe", "lzcnt", "avx", "f16c", "fma", "avx2", "bmi1", "bmi2", "ymm"}
cdef set AVX512 = AVX2 | {"avx512f", "avx512dq", "avx512cd", "avx512bw", "avx512vl", "zmm"}
NEEDS = {"avx512": AVX512, "avx2": AVX2, "baseline": set(), "plain": set()}


cdef set flags(unsigned leaf, int register, dict bits):
    """The names whose bits CPUID sets in that leaf and register."""
    cdef unsigned[4] registers = [0, 0, 0, 0]
    read_cpuid(leaf & 0x80000000U, registers)
    if registers[EAX] < leaf:  # a processor answers for a leaf that it lacks with another
        return set()
    read_cpuid(leaf, registers)
    return {name for name, bit in bits.items() if registers[register] >> bit & 1}


cdef set features():
    """The processor's instructions, and the registers (ymm, zmm) that the system keeps safe."""
    found = flags(1, ECX, dict(fma=12, movbe=22, popcnt=23, osxsave=27, avx=28, f16c=29))
    found |= flags(7, EBX, dict(bmi1=3, avx2=5, bmi2=8))
    found |= flags(7, EBX, dict(avx512f=16, avx512dq=17, avx512cd=28, avx512bw=30, avx512vl=31))
    found |= flags(0x80000001U, ECX, dict(lzcnt=5))
    state = saved_state() if "osxsave" in found else 0
    return found | {name for name, mask in dict(ymm=0x06, zmm=0xE6).items() if state & mask == mask}


FEATURES = features()
# Not every build holds them all: one for two kinds of Mac has no AVX.
RUNNABLE = tuple([
    target for target, needs in NEEDS.items()
    if needs <= FEATURES and target in BUILT.decode("ascii").split("+")
])
