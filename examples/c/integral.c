/* The integral of 6 x (1 - x) over (0, 1), which is 1, from points that crowd towards 0. */
#include <stdio.h>
#include <stdlib.h>

#include "knnidw.h"

enum { N = 10000 };

int main(void) {
    static double x[N], y[N];
    for (int i = 0; i < N; i++) {
        double u = (rand() + rand() / (RAND_MAX + 1.0)) / (RAND_MAX + 1.0);
        x[i] = u * u;
        y[i] = 6 * x[i] * (1 - x[i]);
    }

    double lower = 0, upper = 1, theta, error;
    int status = knnidw_estimate(y, x, N, 1, &lower, &upper, &theta, &error);
    if (status != KNNIDW_OK) {
        fprintf(stderr, "knnidw: %s\n", knnidw_status_message(status));
        return EXIT_FAILURE;
    }
    printf("theta = %.4f, with a standard error of %.0e\n", theta, error);
    return EXIT_SUCCESS;
}
