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

    double theta;
    int status = knnidw_theta(y, x, N, 1, 10, &theta);
    if (status != KNNIDW_OK) {
        fprintf(stderr, "knnidw: %s\n", knnidw_status_message(status));
        return EXIT_FAILURE;
    }
    printf("theta = %.4f\n", theta);
    return EXIT_SUCCESS;
}
