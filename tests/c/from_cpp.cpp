#include <iostream>
#include <vector>

#include "knnidw.h"

int main() {
    std::vector<double> y = {1, 1, 1, 0}, x = {0, 1, 3, 7};
    double theta = 0;
    int status = knnidw_theta(y.data(), x.data(), x.size(), 1, 1, &theta);
    std::cout << theta << '\n';
    return status;
}
