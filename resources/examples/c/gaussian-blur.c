// Gaussian blur: a binomial filter across an 8-bit image, then down it.
#define HEIGHT 6000
#define WIDTH 8000

static unsigned short across[HEIGHT][WIDTH];

void gaussian_blur(const unsigned char in[HEIGHT][WIDTH], unsigned char out[HEIGHT][WIDTH]) {
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 2; x < WIDTH - 2; x++)
            across[y][x] =
                in[y][x - 2] + 4 * in[y][x - 1] + 6 * in[y][x] + 4 * in[y][x + 1] + in[y][x + 2];
    for (int y = 2; y < HEIGHT - 2; y++)
        for (int x = 2; x < WIDTH - 2; x++) {
            int sum = across[y - 2][x] + 4 * across[y - 1][x] + 6 * across[y][x] +
                      4 * across[y + 1][x] + across[y + 2][x];
            out[y][x] = (unsigned char)((sum + 128) >> 8);
        }
}
