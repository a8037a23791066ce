/* Turns any string of bytes into a request, and checks the C library's answers by brute force.
 *
 * With -DWITH_LIBFUZZER this is a target for libFuzzer. Otherwise `fuzz COUNT` runs that many
 * seeded strings and prints a digest of all the results, which must not depend on the platform.
 */
#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "knnidw.h"

#define REQUIRE(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), abort()))

/* The oracle counts on a long double that holds y R^d for any doubles y and R, up to this d. */
enum { ORACLE_MAX_D = 14, HAS_ORACLE = LDBL_MAX_EXP >= 16384, MAX_KS = 12, MAX_Y_COLUMNS = 3 };
typedef long double Real;

static uint64_t digest;

/* Making a request */

typedef struct {
    const uint8_t *bytes;
    size_t left;
    uint64_t seed;
} Source;

static uint64_t next_random(uint64_t *state) { /* SplitMix64 */
    uint64_t z = *state += 0x9E3779B97F4A7C15u;
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9u;
    z = (z ^ z >> 27) * 0x94D049BB133111EBu;
    return z ^ z >> 31;
}

static uint64_t read_bytes(Source *source, int count) {
    uint64_t value = 0;
    for (; count > 0 && source->left > 0; count--, source->left--) {
        value = value << 8 | *source->bytes++;
    }
    return value;
}

static size_t read_below(Source *source, size_t limit) {
    return (size_t)(read_bytes(source, limit > 256 ? 3 : 1) % limit);
}

static double read_double(Source *source) {
    /* Not static: NAN is no constant in every Windows SDK. */
    const double edges[] = {0, -0.0, 1, DBL_MIN, DBL_MAX, -DBL_MAX, 4.9406564584124654e-324,
                            1e154, 1e-162, INFINITY, NAN};
    size_t edge = read_below(source, 24);
    if (edge < sizeof edges / sizeof *edges) return edges[edge];
    uint64_t bits = read_bytes(source, 8);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* A pattern at some scale, with a few values replaced. No step depends on libm's rounding. */
static double *read_values(Source *source, size_t count) {
    double *values = malloc(count * sizeof(double));
    size_t pattern = read_below(source, 9), levels = 1 + read_below(source, 200);
    int exponent = read_below(source, 3) == 1 ? (int)read_below(source, 2100) - 1080 : 0;
    double offset = read_below(source, 8) == 1 ? ldexp(1, (int)read_below(source, 54)) : 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t random = next_random(&source->seed);
        double u = ldexp((double)(random >> 11), -53), level = (double)(random % levels);
        double choices[] = {
            u, level, (double)i, -(double)(i / levels), 1 / (u - 0.5), random & 1 ? u : 0,
            level + ldexp(u, -40), ldexp(u - 0.5, -(int)level),
            ldexp(u - 0.5, (int)(random % (10 * levels)) - 5 * (int)levels),
        };
        values[i] = ldexp(choices[pattern] + offset, exponent);
    }
    for (size_t edits = read_below(source, 4) == 1 ? read_below(source, 8) : 0; edits > 0; edits--) {
        size_t place = read_below(source, count);
        values[place] = read_double(source);
    }
    return values;
}

static knnidw_request read_request(Source *source, size_t *ks) {
    knnidw_request request = {KNNIDW_DISTANCE, NULL, 0, 1, ks, 1, NULL, 1};
    source->seed = read_bytes(source, 2);
    if (read_below(source, 3) > 0) request.d = 2 + read_below(source, read_below(source, 4) ? 4 : 40);
    size_t size = read_below(source, 64);
    size_t most_rows = size < 32 ? 40 : size < 56 ? 300 : size < 63 || request.d > 1 ? 1500 : 80000;
    request.n = 2 + read_below(source, most_rows);
    if (read_below(source, 2)) request.k_count += read_below(source, MAX_KS);
    size_t most_k = read_below(source, 4) == 1 ? request.n : 1 + read_below(source, 24);
    for (size_t j = 0; j < request.k_count; j++) {
        ks[j] = 1 + read_below(source, most_k) % (request.n - 1);
    }
    request.y_columns += read_below(source, MAX_Y_COLUMNS);
    request.x = read_values(source, request.n * request.d);
    request.y = read_values(source, request.n * request.y_columns);
    return request;
}

/* Calling the library */

typedef struct {
    size_t allowed, live;
    int filler;
} Ledger;

/* Blocks are unaligned and dirty, and end where the sanitizer watches. */
static void *lend(void *context, size_t size) {
    Ledger *ledger = context;
    if (ledger->allowed == 0) return NULL;
    ledger->allowed--;
    ledger->live++;
    return (char *)memset(malloc(size + 1), ledger->filler, size + 1) + 1;
}

static void take_back(void *context, void *block) {
    ((Ledger *)context)->live--;
    free((char *)block - 1);
}

static void add_to_digest(uint64_t bits) {
    digest ^= bits;
    digest = next_random(&digest);
}

/* Solves on the heap, then fails each allocation in turn until the same answer comes. */
static int solve(knnidw_request request, int quantity, Source *source, double **result) {
    size_t count = (quantity < KNNIDW_THETA ? request.n : request.y_columns) * request.k_count;
    double *again = malloc(count * sizeof(double));
    *result = malloc(count * sizeof(double));
    request.quantity = quantity;
    int status = knnidw_solve(&request, NULL, *result), status_again = KNNIDW_NO_MEMORY;

    size_t allowed = next_random(&source->seed) % 8 == 0 ? 0 : SIZE_MAX;
    for (; status_again == KNNIDW_NO_MEMORY; allowed++) {
        Ledger ledger = {allowed, 0, next_random(&source->seed) & 1 ? 0xFF : 0x7F};
        knnidw_allocator allocator = {lend, take_back, &ledger};
        status_again = knnidw_solve(&request, &allocator, again);
        REQUIRE(ledger.live == 0);
        REQUIRE(status_again != KNNIDW_NO_MEMORY || ledger.allowed == 0);
    }
    REQUIRE(status_again == status);
    add_to_digest((uint64_t)status);
    for (size_t i = 0; status == KNNIDW_OK && i < count; i++) {
        uint64_t bits;
        memcpy(&bits, *result + i, sizeof bits);
        REQUIRE(memcmp(&bits, again + i, sizeof bits) == 0);
        add_to_digest(bits);
    }
    free(again);
    return status;
}

/* The oracle */

static int all_finite(const double *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!isfinite(values[i])) return 0;
    }
    return 1;
}

static Real tolerance(Real magnitude) { return 1e-13L * magnitude + ldexpl(1, -1074); }

/* Whether a refusal is fair: x has distances that overflow, or a range too wide to square. */
static int is_extreme(const knnidw_request *request) {
    double low = DBL_MAX, high = 0;
    for (size_t i = 0; i < request->n * request->d; i++) {
        high = fmax(high, fabs(request->x[i]));
        if (request->x[i] != 0) low = fmin(low, fabs(request->x[i]));
    }
    return 2 * sqrtl(request->d) * high > DBL_MAX || (request->d > 1 && (Real)high / low > 1e440L);
}

static void check_row(const knnidw_request *request, size_t row, const double *radii) {
    size_t d = request->d, nearer[MAX_KS] = {0}, within[MAX_KS] = {0};
    Real inner[MAX_KS], outer[MAX_KS];
    for (size_t j = 0; j < request->k_count; j++) {
        REQUIRE(isfinite(radii[j]) && !signbit(radii[j]));
        inner[j] = radii[j] - tolerance(radii[j]);
        outer[j] = radii[j] == 0 ? 0 : radii[j] + tolerance(radii[j]);
    }
    for (size_t other = 0; other < request->n; other++) {
        Real square = 0;
        for (size_t column = 0; column < d; column++) {
            Real gap = (Real)request->x[row * d + column] - request->x[other * d + column];
            square += gap * gap;
        }
        Real distance = sqrtl(square);
        for (size_t j = 0; other != row && j < request->k_count; j++) {
            nearer[j] += distance < inner[j];
            within[j] += distance <= outer[j];
        }
    }
    for (size_t j = 0; j < request->k_count; j++) {
        REQUIRE(nearer[j] < request->ks[j] && request->ks[j] <= within[j]);
    }
}

/* Compares one result, and tells whether a double could fail to hold it. */
static int compare(int status, const double *result, Real expected, Real magnitude) {
    if (status == KNNIDW_OK) {
        REQUIRE(fabsl(*result - expected) <= 1e-12L * magnitude + tolerance(0));
        REQUIRE(*result != 0 || fabsl(expected) <= 1e-12L * magnitude);
    }
    return fabsl(expected) + tolerance(magnitude) > DBL_MAX ||
           (magnitude > 0 && fabsl(expected) <= tolerance(magnitude));
}

static Real ball_volume(size_t d, Real radius) {
    if (d < 2) return d == 1 ? 2 * radius : 1;
    return ball_volume(d - 2, radius) * radius * radius * 6.28318530717958647693L / d;
}

static void check_densities(
    const knnidw_request *request, const double *radii, int status, const double *densities
) {
    int tied = 0, extreme = 0;
    for (size_t i = 0; i < request->n * request->k_count; i++) {
        Real k = request->ks[i % request->k_count];
        Real density = radii[i] == 0 ? 0 : k / (request->n * ball_volume(request->d, radii[i]));
        tied |= radii[i] == 0;
        extreme |= compare(status, densities + i, density, density);
    }
    REQUIRE(status == KNNIDW_OK ? !tied : status == KNNIDW_ZERO_DISTANCE ? tied : extreme);
}

static void check_thetas(
    const knnidw_request *request, const double *radii, int status, const double *thetas
) {
    int tied = 0, extreme = 0;
    for (size_t cell = 0; cell < request->y_columns * request->k_count; cell++) {
        size_t column = cell / request->k_count, j = cell % request->k_count;
        Real sum = 0, magnitude = 0;
        for (size_t i = 0; i < request->n; i++) {
            double radius = radii[i * request->k_count + j];
            Real term = request->y[i * request->y_columns + column] * ball_volume(request->d, radius);
            sum += term / request->ks[j];
            magnitude += fabsl(term) / request->ks[j];
            tied |= radius == 0;
        }
        extreme |= compare(status, thetas + cell, sum, magnitude);
    }
    REQUIRE(status == KNNIDW_OK ? !tied : status == KNNIDW_ZERO_DISTANCE ? tied : extreme);
}

typedef struct {
    double x;
    const double *y;
} Row;

static int by_x(const void *a, const void *b) {
    return (((const Row *)a)->x > ((const Row *)b)->x) - (((const Row *)a)->x < ((const Row *)b)->x);
}

static void check_ordered(const knnidw_request *request, int status, const double *thetas) {
    size_t n = request->n;
    int extreme = is_extreme(request);
    Row *rows = malloc(n * sizeof(Row));
    for (size_t i = 0; i < n; i++) rows[i] = (Row){request->x[i], request->y + i * request->y_columns};
    qsort(rows, n, sizeof(Row), by_x);
    for (size_t cell = 0; cell < request->y_columns * request->k_count; cell++) {
        size_t column = cell / request->k_count, k = request->ks[cell % request->k_count];
        Real sum = 0, magnitude = 0;
        for (size_t start = 0, end = 0; start < n; start = end) {
            Real y = 0, y_magnitude = 0, spacings = 0;
            for (; end < n && rows[end].x == rows[start].x; end++) {
                y += rows[end].y[column];
                y_magnitude += fabs(rows[end].y[column]);
                if (end + k < n) spacings += (Real)rows[end + k].x - rows[end].x;
            }
            sum += y / (end - start) * spacings / k;
            /* A tie's mean is rounded to a double, which has fewer digits if it is subnormal. */
            if (end - start > 1 && y_magnitude > 0) y_magnitude += (Real)DBL_MIN * (end - start);
            magnitude += y_magnitude / (end - start) * spacings / k;
        }
        extreme |= compare(status, thetas + cell, sum, magnitude);
    }
    REQUIRE(status == KNNIDW_OK || (status == KNNIDW_OUT_OF_RANGE && extreme));
    free(rows);
}

/* The estimate has no oracle here, but its weights must give its value and tile its support. */

static void check_weights(const knnidw_problem *problem, knnidw_result result, const double *weights) {
    Real total = 0, magnitude = 0, value = 0, largest = 0;
    Real size = problem->average ? 1 : result.support_size;
    for (size_t i = 0; i < problem->n; i++) {
        REQUIRE(weights[i] >= 0 || problem->d > 1 || problem->node_count > 0);
        total += weights[i];
        magnitude += fabs(weights[i]);
        value += (Real)weights[i] * problem->y[i];
        largest = fmaxl(largest, fabs(problem->y[i]));
    }
    REQUIRE(result.standard_error >= 0 && result.degrees_of_freedom >= 1);
    REQUIRE(result.low <= result.value && result.value <= result.high);
    if (!HAS_ORACLE || !(1e-280 < size && size < 1e280)) return;
    REQUIRE(fabsl(total - size) <= 1e-7L * magnitude);
    REQUIRE(fabsl(value - result.value) <= 1e-7L * magnitude * largest + 1e-290L * (1 + size));
}

static void check_estimate(const knnidw_request *request, Source *source) {
    size_t n = request->n, d = request->d, kind = read_below(source, 6);
    size_t node_count = kind == 0 ? 1 + read_below(source, 300) : 0;
    double *bounds = malloc(2 * d * sizeof(double)), *weights = malloc(n * sizeof(double));
    double *nodes = read_values(source, (node_count + 1) * d);
    double *volumes = malloc((node_count + 1) * sizeof(double));
    for (size_t i = 0; i < node_count; i++) volumes[i] = (double)(1 + next_random(&source->seed) % 9);
    for (size_t j = 0; j < d; j++) {
        double low = request->x[j], high = low;
        for (size_t i = 1; i < (kind == 1 ? 2 : n); i++) {
            low = request->x[i * d + j] < low ? request->x[i * d + j] : low;
            high = request->x[i * d + j] > high ? request->x[i * d + j] : high;
        }
        bounds[j] = kind == 2 ? low - (high - low) : low;
        bounds[d + j] = kind == 3 && j % 2 == 0 ? INFINITY : high;
    }
    int stated = 0 < kind && kind < 5;
    knnidw_problem problem = {request->y, request->x, n, d, stated ? bounds : NULL,
                              stated ? bounds + d : NULL, nodes, volumes, node_count, 0, 0, 0};
    problem.k = read_below(source, 4) == 1 ? request->ks[0] : 0;
    problem.average = (int)read_below(source, 2);
    problem.confidence_level = read_below(source, 16) == 1 ? 0.95 : 0;

    knnidw_result result, again;
    int status = knnidw_integrate(&problem, NULL, &result, weights), status_again = KNNIDW_NO_MEMORY;
    size_t allowed = n < 300 && next_random(&source->seed) % 16 == 0 ? 0 : SIZE_MAX;
    for (; status_again == KNNIDW_NO_MEMORY; allowed++) {
        Ledger ledger = {allowed, 0, next_random(&source->seed) & 1 ? 0xFF : 0x7F};
        knnidw_allocator allocator = {lend, take_back, &ledger};
        status_again = knnidw_integrate(&problem, &allocator, &again, NULL);
        REQUIRE(ledger.live == 0);
        REQUIRE(status_again != KNNIDW_NO_MEMORY || ledger.allowed == 0);
    }
    REQUIRE(status_again == status);
    REQUIRE(status != KNNIDW_OK || (all_finite(problem.x, n * d) && all_finite(problem.y, n)));
    add_to_digest((uint64_t)status);
    if (status == KNNIDW_OK) {
        uint64_t bits[2];
        memcpy(bits, &result, sizeof bits);
        REQUIRE(memcmp(bits, &again, sizeof bits) == 0);
        add_to_digest(bits[0] ^ bits[1]);
        check_weights(&problem, result, weights);
    }
    free(volumes);
    free(nodes);
    free(weights);
    free(bounds);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    Source source = {bytes, size, 0};
    size_t ks[MAX_KS];
    int quantity = (int)read_below(&source, 4);
    knnidw_request request = read_request(&source, ks);
    if (quantity == KNNIDW_THETA_ORDERED && request.d > 1) quantity = KNNIDW_THETA;

    double *radii, *result;
    int radii_status = solve(request, KNNIDW_DISTANCE, &source, &radii);
    int status = solve(request, quantity, &source, &result);
    if (!all_finite(request.x, request.n * request.d)) {
        REQUIRE(radii_status == KNNIDW_NOT_FINITE && status == KNNIDW_NOT_FINITE);
    } else if (quantity >= KNNIDW_THETA && !all_finite(request.y, request.n * request.y_columns)) {
        REQUIRE(status != KNNIDW_OK);
    } else if (HAS_ORACLE && radii_status != KNNIDW_OK) {
        REQUIRE(radii_status == KNNIDW_OUT_OF_RANGE && is_extreme(&request));
    } else if (HAS_ORACLE) {
        /* Every row of a small sample, and evenly spread rows of a large one. */
        size_t step = 1 + request.n * request.n * request.d / 50000;
        for (size_t row = source.seed % step % request.n; row < request.n; row += step) {
            check_row(&request, row, radii + row * request.k_count);
        }
        if (request.d > ORACLE_MAX_D) quantity = KNNIDW_DISTANCE;
        if (quantity == KNNIDW_DENSITY) check_densities(&request, radii, status, result);
        if (quantity == KNNIDW_THETA) check_thetas(&request, radii, status, result);
        if (quantity == KNNIDW_THETA_ORDERED) check_ordered(&request, status, result);
    }
    if (read_below(&source, 4) == 0) check_estimate(&request, &source);
    free(result);
    free(radii);
    free((void *)request.x);
    free((void *)request.y);
    return 0;
}

#if !defined(WITH_LIBFUZZER)
int main(int argc, char **argv) {
    uint64_t seed = 0;
    uint8_t bytes[256];
    REQUIRE(argc == 2);
    for (long runs = strtol(argv[1], NULL, 10); runs > 0; runs--) {
        for (size_t i = 0; i < sizeof bytes; i++) bytes[i] = (uint8_t)next_random(&seed);
        LLVMFuzzerTestOneInput(bytes, sizeof bytes);
    }
    printf("%s %016llx\n", knnidw_instruction_set(), (unsigned long long)digest);
    return 0;
}
#endif
