// Many small matrix products, each with its second operand transposed.
#define BATCH 400
#define N 72

void batched_product(const double a[BATCH][N][N], const double b[BATCH][N][N],
                     double c[BATCH][N][N]) {
    for (int m = 0; m < BATCH; m++)
        for (int i = 0; i < N; i++)
            for (int j = 0; j < N; j++)
                for (int k = 0; k < N; k++)
                    c[m][i][j] += a[m][i][k] * b[m][j][k];
}
