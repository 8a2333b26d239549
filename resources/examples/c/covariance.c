// Covariance: centre each variable on its mean, then average the products of all pairs.
#define SAMPLES 900
#define VARIABLES 500

double x[SAMPLES][VARIABLES], mean[VARIABLES], cov[VARIABLES][VARIABLES];

void covariance(void) {
    for (int v = 0; v < VARIABLES; v++) {
        double total = 0;
        for (int s = 0; s < SAMPLES; s++)
            total += x[s][v];
        mean[v] = total / SAMPLES;
    }
    for (int u = 0; u < VARIABLES; u++)
        for (int v = 0; v <= u; v++) {
            double total = 0;
            for (int s = 0; s < SAMPLES; s++)
                total += (x[s][u] - mean[u]) * (x[s][v] - mean[v]);
            cov[u][v] = cov[v][u] = total / (SAMPLES - 1);
        }
}
