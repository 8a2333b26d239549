// Power iteration: a vector is multiplied by a matrix and normalized, again and again.
#include <math.h>

#define ROUNDS 60
#define N 1200

void power_iteration(const double a[N][N], double x[N], double y[N]) {
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < N; i++) {
            y[i] = 0;
            for (int j = 0; j < N; j++)
                y[i] += a[i][j] * x[j];
        }
        double squares = 0;
        for (int i = 0; i < N; i++)
            squares += y[i] * y[i];
        for (int i = 0; i < N; i++)
            x[i] = y[i] / sqrt(squares);
    }
}
