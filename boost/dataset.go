package boost

// Dataset is a batch with what a trainer needs to know about it. Trainers leave it untouched.
type Dataset struct {
	Batch
	// Features is empty, or describes every feature for the model that is trained.
	Features []Feature
	// Categorical lists the features whose values are category codes.
	Categorical []int
	// Labels has one value for each row: a number, or a class counted from 0.
	Labels []float64
	// Weights is empty, or has one for each row.
	Weights []float64
}
