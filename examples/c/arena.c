/* Three values of k from one search, in a fixed buffer: nothing here calls malloc.
 * The integral of 36 u (1 - u) v (1 - v) over the unit square is 1. */
#include <stdio.h>
#include <stdlib.h>

#include "knnidw.h"

enum { N = 10000, K_COUNT = 3 };

typedef struct {
    char bytes[1 << 20];
    size_t used;
} Arena;

static void *allocate(void *context, size_t size) {
    Arena *arena = context;
    if (size > sizeof arena->bytes - arena->used) return NULL;
    arena->used += size;
    return arena->bytes + arena->used - size;
}

int main(void) {
    static double x[2 * N], y[N];
    for (int i = 0; i < N; i++) {
        double u = x[2 * i] = rand() / (double)RAND_MAX;
        double v = x[2 * i + 1] = rand() / (double)RAND_MAX;
        y[i] = 36 * u * (1 - u) * v * (1 - v);
    }

    static Arena arena;
    const size_t ks[K_COUNT] = {5, 10, 20};
    knnidw_allocator allocator = {.allocate = allocate, .context = &arena};
    knnidw_request request = {
        .quantity = KNNIDW_THETA, .x = x, .n = N, .d = 2,
        .ks = ks, .k_count = K_COUNT, .y = y, .y_columns = 1,
    };
    double thetas[K_COUNT];
    int status = knnidw_solve(&request, &allocator, thetas);
    if (status != KNNIDW_OK) {
        fprintf(stderr, "knnidw: %s\n", knnidw_status_message(status));
        return EXIT_FAILURE;
    }
    for (int j = 0; j < K_COUNT; j++) printf("at k of %zu, theta = %.4f\n", ks[j], thetas[j]);
    printf("used %zu bytes\n", arena.used);
    return EXIT_SUCCESS;
}
