// Gram-Schmidt: makes the columns of a matrix orthonormal, in the stable, modified order.
#include <math.h>

void gram_schmidt(int m, int n, double q[m][n]) {
    for (int k = 0; k < n; k++) {
        double length = 0;
        for (int i = 0; i < m; i++)
            length += q[i][k] * q[i][k];
        length = sqrt(length);
        for (int i = 0; i < m; i++)
            q[i][k] /= length;
        for (int j = k + 1; j < n; j++) {
            double overlap = 0;
            for (int i = 0; i < m; i++)
                overlap += q[i][k] * q[i][j];
            for (int i = 0; i < m; i++)
                q[i][j] -= overlap * q[i][k];
        }
    }
}

void orthonormalize_basis(double q[500][500]) {
    gram_schmidt(500, 500, q);
}
