// Dynamic time warping: the cheapest alignment of two signals that run at different speeds.
#include <math.h>

#define M 3000
#define N 3000

// The first row and column of `cost` hold the boundary values.
void time_warping(const float a[M], const float b[N], float cost[M + 1][N + 1]) {
    for (int i = 1; i <= M; i++)
        for (int j = 1; j <= N; j++)
            cost[i][j] = fabsf(a[i - 1] - b[j - 1]) +
                         fminf(cost[i - 1][j - 1], fminf(cost[i - 1][j], cost[i][j - 1]));
}
