// Tensor contraction: two four-index tensors summed over two indices, as in coupled-cluster theory.
#define OCCUPIED 16
#define VIRTUAL 40

void tensor_contraction(const double t[VIRTUAL][VIRTUAL][OCCUPIED][OCCUPIED],
                        const double w[OCCUPIED][VIRTUAL][VIRTUAL][OCCUPIED],
                        double r[VIRTUAL][VIRTUAL][OCCUPIED][OCCUPIED]) {
    for (int a = 0; a < VIRTUAL; a++)
        for (int b = 0; b < VIRTUAL; b++)
            for (int i = 0; i < OCCUPIED; i++)
                for (int j = 0; j < OCCUPIED; j++)
                    for (int k = 0; k < OCCUPIED; k++)
                        for (int c = 0; c < VIRTUAL; c++)
                            r[a][b][i][j] += t[a][c][i][k] * w[k][b][c][j];
}
