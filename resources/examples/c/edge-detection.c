// Edge detection: an RGB image is turned grey, and Sobel's gradients are added up and clamped.
#include <stdlib.h>

typedef unsigned char byte;

void edge_detection(int h, int w, const byte rgb[h][w][3], byte grey[h][w], byte edge[h][w]) {
    for (int y = 0; y < h; y++)
        for (int x = 0; x < w; x++)
            grey[y][x] = (77 * rgb[y][x][0] + 150 * rgb[y][x][1] + 29 * rgb[y][x][2]) / 256;
    for (int y = 1; y < h - 1; y++)
        for (int x = 1; x < w - 1; x++) {
            int gx = grey[y - 1][x + 1] + 2 * grey[y][x + 1] + grey[y + 1][x + 1] -
                     grey[y - 1][x - 1] - 2 * grey[y][x - 1] - grey[y + 1][x - 1];
            int gy = grey[y + 1][x - 1] + 2 * grey[y + 1][x] + grey[y + 1][x + 1] -
                     grey[y - 1][x - 1] - 2 * grey[y - 1][x] - grey[y - 1][x + 1];
            int strength = abs(gx) + abs(gy);
            edge[y][x] = strength > 255 ? 255 : strength;
        }
}

void find_edges(const byte rgb[6000][8000][3], byte grey[6000][8000], byte edge[6000][8000]) {
    edge_detection(6000, 8000, rgb, grey, edge);
}
