// Heat in a plate: explicit time steps of a five-point stencil, with a copy back after each.
#define STEPS 100
#define N 1000
#define RATE 0.2

void heat_2d(double u[N][N], double next[N][N]) {
    for (int t = 0; t < STEPS; t++) {
        for (int y = 1; y < N - 1; y++)
            for (int x = 1; x < N - 1; x++)
                next[y][x] = u[y][x] + RATE * (u[y - 1][x] + u[y + 1][x] + u[y][x - 1] +
                                               u[y][x + 1] - 4 * u[y][x]);
        for (int y = 1; y < N - 1; y++)
            for (int x = 1; x < N - 1; x++)
                u[y][x] = next[y][x];
    }
}
