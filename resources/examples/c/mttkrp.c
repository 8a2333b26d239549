// Tensor times Khatri-Rao product: the costly step of a CP decomposition.
void mttkrp(int ni, int nj, int nk, int rank, const float x[ni][nj][nk], const float b[nj][rank],
            const float c[nk][rank], float a[ni][rank]) {
    for (int i = 0; i < ni; i++)
        for (int r = 0; r < rank; r++) {
            a[i][r] = 0;
            for (int j = 0; j < nj; j++)
                for (int k = 0; k < nk; k++)
                    a[i][r] += x[i][j][k] * b[j][r] * c[k][r];
        }
}

void update_factor(const float x[160][160][160], const float b[160][32], const float c[160][32],
                   float a[160][32]) {
    mttkrp(160, 160, 160, 32, x, b, c, a);
}
