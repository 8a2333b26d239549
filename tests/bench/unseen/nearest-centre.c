// One step of k-means: each point is given the number of the centre that is nearest to it.
#define POINTS 40000
#define CENTRES 64
#define FEATURES 32

void nearest_centre(const float point[POINTS][FEATURES], const float centre[CENTRES][FEATURES],
                    int label[POINTS]) {
    for (int p = 0; p < POINTS; p++) {
        float least = 1e30f;
        for (int c = 0; c < CENTRES; c++) {
            float distance = 0;
            for (int f = 0; f < FEATURES; f++)
                distance += (point[p][f] - centre[c][f]) * (point[p][f] - centre[c][f]);
            if (distance < least) {
                least = distance;
                label[p] = c;
            }
        }
    }
}
