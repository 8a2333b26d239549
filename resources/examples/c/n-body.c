// N-body: the gravitational pull of every body on every other, with softening.
#include <math.h>

#define BODIES 6000

void n_body(const double position[BODIES][3], const double mass[BODIES], double pull[BODIES][3]) {
    for (int i = 0; i < BODIES; i++)
        for (int j = 0; j < BODIES; j++) {
            const double dx = position[j][0] - position[i][0];
            const double dy = position[j][1] - position[i][1];
            const double dz = position[j][2] - position[i][2];
            const double squared = dx * dx + dy * dy + dz * dz + 1e-4;
            const double strength = mass[j] / (squared * sqrt(squared));
            pull[i][0] += strength * dx;
            pull[i][1] += strength * dy;
            pull[i][2] += strength * dz;
        }
}
