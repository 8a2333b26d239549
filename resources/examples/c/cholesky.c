// Cholesky factorization: A = L L' for a positive definite matrix, a column at a time.
#include <math.h>

#define N 1000

void cholesky(double a[N][N]) {
    for (int k = 0; k < N; k++) {
        a[k][k] = sqrt(a[k][k]);
        for (int i = k + 1; i < N; i++)
            a[i][k] /= a[k][k];
        for (int j = k + 1; j < N; j++)
            for (int i = j; i < N; i++)
                a[i][j] -= a[i][k] * a[j][k];
    }
}
