// General matrix product: C = alpha A B + beta C on flat pointers, as BLAS takes them.
void gemm(int m, int n, int k, double alpha, const double* a, const double* b, double beta,
          double* c) {
    for (int row = 0; row < m; row++)
        for (int col = 0; col < n; col++) {
            double sum = 0;
            for (int p = 0; p < k; p++)
                sum += a[row * k + p] * b[p * n + col];
            c[row * n + col] = alpha * sum + beta * c[row * n + col];
        }
}

void accumulate_product(const double* a, const double* b, double* c) {
    gemm(500, 600, 700, 1.0, a, b, 1.0, c);
}
