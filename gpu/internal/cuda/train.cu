// Growing trees. Package steps says what each launch is to do, and describes the whole.
#include "train_histograms.cuh"
#include "train_rows.cuh"
#include "train_splits.cuh"
