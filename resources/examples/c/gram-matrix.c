// Gram matrix: the inner products of all pairs of columns, in the lower triangle only.
void gram_matrix(int rows, int cols, const double x[rows][cols], double g[cols][cols]) {
    for (int i = 0; i < cols; i++)
        for (int j = 0; j <= i; j++) {
            g[i][j] = 0;
            for (int r = 0; r < rows; r++)
                g[i][j] += x[r][i] * x[r][j];
        }
}

void gram_of_samples(const double x[800][600], double g[600][600]) {
    gram_matrix(800, 600, x, g);
}
