// Acoustic wave: pressure and velocity leapfrog each other on a staggered grid.
#define STEPS 100
#define NY 900
#define NX 1100

float pressure[NY][NX], vx[NY][NX], vy[NY][NX], stiffness[NY][NX];

void acoustic_wave(void) {
    const float dt = 0.25f;
    for (int t = 0; t < STEPS; t++) {
        for (int y = 0; y < NY - 1; y++)
            for (int x = 0; x < NX - 1; x++) {
                vx[y][x] -= dt * (pressure[y][x + 1] - pressure[y][x]);
                vy[y][x] -= dt * (pressure[y + 1][x] - pressure[y][x]);
            }
        for (int y = 1; y < NY - 1; y++)
            for (int x = 1; x < NX - 1; x++)
                pressure[y][x] -=
                    dt * stiffness[y][x] * (vx[y][x] - vx[y][x - 1] + vy[y][x] - vy[y - 1][x]);
    }
}
