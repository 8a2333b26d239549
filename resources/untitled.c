// Type or paste C here. It is read as you type; Ctrl+S saves it.
void kernel(int n, double a[n][n], double b[n][n]) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            b[j][i] = 2 * a[j][i];
}
