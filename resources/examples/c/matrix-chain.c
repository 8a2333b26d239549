// Matrix chain: the cheapest way to bracket a product, from short intervals to long ones.
#define N 700

// Matrix i has size[i] rows and size[i + 1] columns.
void matrix_chain(const double size[N + 1], double cost[N][N]) {
    for (int i = N - 1; i >= 0; i--) {
        cost[i][i] = 0;
        for (int j = i + 1; j < N; j++) {
            cost[i][j] = 1e300;
            for (int k = i; k < j; k++) {
                double split = cost[i][k] + cost[k + 1][j] + size[i] * size[k + 1] * size[j + 1];
                cost[i][j] = split < cost[i][j] ? split : cost[i][j];
            }
        }
    }
}
