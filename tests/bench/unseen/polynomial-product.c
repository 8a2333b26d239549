// The product of two polynomials, by their coefficients.
#define N 20000

void polynomial_product(const double a[N], const double b[N], double c[2 * N - 1]) {
    for (int k = 0; k < 2 * N - 1; k++)
        c[k] = 0;
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++)
            c[i + j] += a[i] * b[j];
}
