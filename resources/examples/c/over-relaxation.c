// Successive over-relaxation: Poisson's equation in place, so each point waits for its neighbours.
#define AT(y, x) ((y) * width + (x))

void over_relaxation(int sweeps, int height, int width, const double* source, double* u) {
    const double omega = 1.5;
    for (int sweep = 0; sweep < sweeps; sweep++)
        for (int y = 1; y < height - 1; y++)
            for (int x = 1; x < width - 1; x++) {
                double around =
                    u[AT(y - 1, x)] + u[AT(y + 1, x)] + u[AT(y, x - 1)] + u[AT(y, x + 1)];
                u[AT(y, x)] += omega * (0.25 * (around + source[AT(y, x)]) - u[AT(y, x)]);
            }
}

void smooth(const double* source, double* u) {
    over_relaxation(20, 1000, 1000, source, u);
}
