// Harris corners: gradients, their products summed over a window, and the corner response.
#define H 4000
#define W 6000

float gx[H][W], gy[H][W];

void harris_corners(const float image[H][W], float response[H][W]) {
    for (int y = 1; y < H - 1; y++)
        for (int x = 1; x < W - 1; x++) {
            gx[y][x] = 0.5f * (image[y][x + 1] - image[y][x - 1]);
            gy[y][x] = 0.5f * (image[y + 1][x] - image[y - 1][x]);
        }
    for (int y = 2; y < H - 2; y++)
        for (int x = 2; x < W - 2; x++) {
            float xx = 0, xy = 0, yy = 0;
            for (int dy = -1; dy <= 1; dy++)
                for (int dx = -1; dx <= 1; dx++) {
                    xx += gx[y + dy][x + dx] * gx[y + dy][x + dx];
                    xy += gx[y + dy][x + dx] * gy[y + dy][x + dx];
                    yy += gy[y + dy][x + dx] * gy[y + dy][x + dx];
                }
            response[y][x] = xx * yy - xy * xy - 0.04f * (xx + yy) * (xx + yy);
        }
}
