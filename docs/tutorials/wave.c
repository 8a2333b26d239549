void wave(double a[7][8]) {
    for (int i = 0; i < 6; i++)
        for (int j = 0; j < 6; j++)
            a[i + 1][j + 1] = a[i][j + 2] + a[i + 1][j];
}
