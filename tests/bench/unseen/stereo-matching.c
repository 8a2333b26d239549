// Stereo matching: the sum of absolute differences over a 5 x 5 window, for each disparity.
#include <stdlib.h>

#define H 360
#define W 640
#define DISPARITIES 32

void stereo_matching(const unsigned char left[H + 4][W + 4],
                     const unsigned char right[H + 4][W + 4 + DISPARITIES],
                     int cost[H][W][DISPARITIES]) {
    for (int y = 0; y < H; y++)
        for (int x = 0; x < W; x++)
            for (int d = 0; d < DISPARITIES; d++) {
                cost[y][x][d] = 0;
                for (int dy = 0; dy < 5; dy++)
                    for (int dx = 0; dx < 5; dx++)
                        cost[y][x][d] += abs(left[y + dy][x + dx] - right[y + dy][x + dx + d]);
            }
}
