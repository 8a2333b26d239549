// Matrix product: the textbook triple loop, which walks down the columns of B.
#define N 768

float A[N][N], B[N][N], C[N][N];

void matmul(void) {
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++) {
            C[i][j] = 0;
            for (int k = 0; k < N; k++)
                C[i][j] += A[i][k] * B[k][j];
        }
}
