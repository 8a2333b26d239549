// Normal equations: y = A'(A x), two passes over one large matrix.
#define ROWS 4000
#define COLS 3000

void normal_equations(const double A[ROWS][COLS], const double x[COLS], double t[ROWS],
                      double y[COLS]) {
    for (int i = 0; i < ROWS; i++) {
        t[i] = 0;
        for (int j = 0; j < COLS; j++)
            t[i] += A[i][j] * x[j];
    }
    for (int j = 0; j < COLS; j++) {
        y[j] = 0;
        for (int i = 0; i < ROWS; i++)
            y[j] += A[i][j] * t[i];
    }
}
