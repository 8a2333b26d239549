// Viterbi: the score of the likeliest path through a hidden Markov model, in logarithms.
#define FRAMES 400
#define STATES 512

static float larger(float a, float b) {
    return a > b ? a : b;
}

void viterbi(const float transition[STATES][STATES], const float emission[FRAMES][STATES],
             float score[FRAMES][STATES]) {
    for (int t = 1; t < FRAMES; t++)
        for (int to = 0; to < STATES; to++) {
            float best = score[t - 1][0] + transition[0][to];
            for (int from = 1; from < STATES; from++)
                best = larger(best, score[t - 1][from] + transition[from][to]);
            score[t][to] = best + emission[t][to];
        }
}
