// LU factorization: Gaussian elimination in place, without pivoting.
void lu(int n, double a[n][n]) {
    for (int k = 0; k < n; k++)
        for (int i = k + 1; i < n; i++) {
            a[i][k] /= a[k][k];
            for (int j = k + 1; j < n; j++)
                a[i][j] -= a[i][k] * a[k][j];
        }
}

void factor_system(double a[1000][1000]) {
    lu(1000, a);
}
