// Back substitution: solves U X = B for many right-hand sides, from the last row up.
void back_substitution(int n, int sides, const double u[n][n], double x[n][sides]) {
    for (int s = 0; s < sides; s++)
        for (int i = n - 1; i >= 0; i--) {
            for (int j = i + 1; j < n; j++)
                x[i][s] -= u[i][j] * x[j][s];
            x[i][s] /= u[i][i];
        }
}

void solve_load_cases(const double u[700][700], double x[700][400]) {
    back_substitution(700, 400, u, x);
}
