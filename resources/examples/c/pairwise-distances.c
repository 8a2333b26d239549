// Pairwise distances: the Euclidean distance from every query to every point.
#include <math.h>

enum { QUERIES = 1000, POINTS = 2000, FEATURES = 64 };

static inline float square(float x) {
    return x * x;
}

void pairwise_distances(const float query[QUERIES][FEATURES], const float point[POINTS][FEATURES],
                        float distance[QUERIES][POINTS]) {
    for (int q = 0; q < QUERIES; q++)
        for (int p = 0; p < POINTS; p++) {
            float sum = 0;
            for (int f = 0; f < FEATURES; f++)
                sum += square(query[q][f] - point[p][f]);
            distance[q][p] = sqrtf(sum);
        }
}
