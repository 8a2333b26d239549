// Max pooling: the largest value in each 3 x 3 window, with a stride of two.
#include <math.h>

#define CHANNELS 256
#define SIDE 112

void max_pooling(const float in[CHANNELS][2 * SIDE + 1][2 * SIDE + 1],
                 float out[CHANNELS][SIDE][SIDE]) {
    for (int c = 0; c < CHANNELS; c++)
        for (int y = 0; y < SIDE; y++)
            for (int x = 0; x < SIDE; x++) {
                float most = -1e30f;
                for (int dy = 0; dy < 3; dy++)
                    for (int dx = 0; dx < 3; dx++)
                        most = fmaxf(most, in[c][2 * y + dy][2 * x + dx]);
                out[c][y][x] = most;
            }
}
