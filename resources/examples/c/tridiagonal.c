// Tridiagonal systems: the Thomas algorithm for implicit diffusion along each of many rods.
#define RODS 2000
#define CELLS 2000

// Row i of each system is -k u[i-1] + (1 + 2k) u[i] - k u[i+1], where k varies along the rod.
void tridiagonal(const double k[RODS][CELLS], double upper[RODS][CELLS], double u[RODS][CELLS]) {
    for (int r = 0; r < RODS; r++) {
        upper[r][0] = -k[r][0] / (1 + 2 * k[r][0]);
        u[r][0] /= 1 + 2 * k[r][0];
        for (int i = 1; i < CELLS; i++) {
            const double pivot = 1 + 2 * k[r][i] + k[r][i] * upper[r][i - 1];
            upper[r][i] = -k[r][i] / pivot;
            u[r][i] = (u[r][i] + k[r][i] * u[r][i - 1]) / pivot;
        }
        for (int i = CELLS - 2; i >= 0; i--)
            u[r][i] -= upper[r][i] * u[r][i + 1];
    }
}
