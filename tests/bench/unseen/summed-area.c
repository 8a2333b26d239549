// A summed-area table: each cell holds the sum of all pixels above it and to its left.
#define H 3000
#define W 4000

void summed_area(const double image[H][W], double sum[H][W]) {
    for (int y = 1; y < H; y++)
        for (int x = 1; x < W; x++)
            sum[y][x] = image[y][x] + sum[y - 1][x] + sum[y][x - 1] - sum[y - 1][x - 1];
}
