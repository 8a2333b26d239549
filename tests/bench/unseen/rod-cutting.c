// Rod cutting: the best price for a rod of each length, from the prices of its first piece.
#define LENGTH 30000

void rod_cutting(const int price[LENGTH + 1], int best[LENGTH + 1]) {
    best[0] = 0;
    for (int length = 1; length <= LENGTH; length++) {
        best[length] = 0;
        for (int rest = 0; rest < length; rest++) {
            int offer = price[length - rest] + best[rest];
            best[length] = offer > best[length] ? offer : best[length];
        }
    }
}
