package boost

// Sparse holds the features from First to First+Width-1 in compressed sparse rows. Row r has the
// entries from Starts[r] up to Starts[r+1].
type Sparse struct {
	First, Width int
	Starts       []int32
	// Indexes count from First, and ascend within a row.
	Indexes []int32
	Values  []float32
	// Missing makes an absent entry a missing value, as XGBoost reads a sparse matrix, and not 0.
	Missing bool
}
