#include <stdio.h>

enum { SIDE = 1500, STEPS = 40 };

void heat(int n, int steps, float u[restrict n][n], float next[restrict n][n]) {
    for (int t = 0; t < steps; t++) {
        for (int y = 1; y < n - 1; y++)
            for (int x = 1; x < n - 1; x++)
                next[y][x] = 0.25f * (u[y - 1][x] + u[y + 1][x] + u[y][x - 1] + u[y][x + 1]);
        for (int y = 1; y < n - 1; y++)
            for (int x = 1; x < n - 1; x++)
                u[y][x] = next[y][x];
    }
}

int main(void) {
    static float u[SIDE][SIDE], next[SIDE][SIDE];
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++)
            u[y][x] = (float)((7 * x + 13 * y) % 101);
    heat(SIDE, STEPS, u, next);
    return fwrite(u, sizeof u, 1, stdout) != 1;
}
