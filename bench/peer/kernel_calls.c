// Loops that call a peer's C entry point once for each batch, so that no Python is timed.
// Each returns 0, or the peer's own error code.
#include <stdint.h>
#include <string.h>

typedef struct {
  const void *rows;  // row after row
  void *answers;
  int64_t count, batch, features, outputs;
} Work;

typedef int PredictFromDense(void *booster, const char *array, const char *config, void *proxy, const uint64_t **shape,
                             uint64_t *dimensions, const float **answers);

int xgboost(const Work *w, PredictFromDense *predict, void *booster, void *proxy, const char *config, const char **arrays) {
  for (int64_t at = 0; at < w->count; at += w->batch) {
    const uint64_t *shape;
    uint64_t dimensions;
    const float *answers;
    int failure = predict(booster, *arrays++, config, proxy, &shape, &dimensions, &answers);
    if (failure) return failure;
    memcpy((float *)w->answers + at * w->outputs, answers, w->batch * w->outputs * sizeof(float));
  }
  return 0;
}

typedef int PredictForMat(void *booster, const void *rows, int type, int32_t count, int32_t features, int by_row, int kind,
                          int first_round, int rounds, const char *settings, int64_t *written, double *answers);

int lightgbm(const Work *w, PredictForMat *predict, void *booster) {
  enum { FLOAT64 = 1, BY_ROW = 1, PREDICTIONS = 0, ALL_ROUNDS = -1 };
  for (int64_t at = 0, written; at < w->count; at += w->batch) {
    int failure = predict(booster, (const double *)w->rows + at * w->features, FLOAT64, w->batch, w->features, BY_ROW,
                          PREDICTIONS, 0, ALL_ROUNDS, "num_threads=1", &written, (double *)w->answers + at * w->outputs);
    if (failure) return failure;
  }
  return 0;
}

typedef int SingleRowFast(void *config, const void *row, int64_t *written, double *answers);

int lightgbm_rows(const Work *w, SingleRowFast *predict, void *config) {
  for (int64_t at = 0, written; at < w->count; at++) {
    int failure = predict(config, (const double *)w->rows + at * w->features, &written, (double *)w->answers + at * w->outputs);
    if (failure) return failure;
  }
  return 0;
}

int lleaves(const Work *w, void (*predict)(const void *rows, void *answers, int32_t start, int32_t end)) {
  for (int64_t at = 0; at < w->count; at += w->batch) {
    // The compiled code adds to what is there.
    memset((double *)w->answers + at * w->outputs, 0, w->batch * w->outputs * sizeof(double));
    predict(w->rows, w->answers, at, at + w->batch);
  }
  return 0;
}

// TL2cgen's code takes one row, marked where it is missing, and overwrites it when it quantizes.
#define TL2CGEN(name, number)                                                     \
  int name(const Work *w, void (*predict)(void *row, int margin, number *sums)) { \
    union {                                                                       \
      int missing;                                                                \
      number value;                                                               \
    } row[w->features];                                                           \
    const number *value = w->rows;                                                \
    number *sums = w->answers;                                                    \
    for (int64_t at = 0; at < w->count; at++, sums += w->outputs) {               \
      for (int64_t i = 0; i < w->features; i++, value++) {                        \
        row[i].value = *value;                                                    \
        if (*value != *value) row[i].missing = -1;                                \
      }                                                                           \
      for (int64_t i = 0; i < w->outputs; i++) sums[i] = 0;                       \
      predict(row, 0, sums);                                                      \
    }                                                                             \
    return 0;                                                                     \
  }

TL2CGEN(tl2cgen_float32, float)
TL2CGEN(tl2cgen_float64, double)

int catboost_rows(const Work *w, double (*predict)(const float *row, int64_t features)) {
  for (int64_t at = 0; at < w->count; at++) {
    ((float *)w->answers)[at] = predict((const float *)w->rows + at * w->features, w->features);
  }
  return 0;
}
