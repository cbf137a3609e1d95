package train_test

import (
	"testing"

	"github.com/windrowml/windrow/boost"
	"github.com/windrowml/windrow/boost/train"
	"github.com/windrowml/windrow/internal/trainset"
)

// BenchmarkFit is for profiles. bench/run compares with XGBoost.
func BenchmarkFit(b *testing.B) {
	run := func(b *testing.B, settings string, data boost.Dataset, o train.Options) {
		b.ReportAllocs()
		for b.Loop() {
			fit(b, settings, data, o)
		}
	}
	for _, name := range []string{"magic", "adult", "letter"} {
		b.Run(name, func(b *testing.B) {
			set := readPublic(b, name)
			run(b, "eta=0.1", set.Dataset, train.Options{Loss: set.Loss})
		})
	}
	b.Run("million", func(b *testing.B) {
		run(b, "eta=0.1 n_estimators=20", trainset.Generate(1_000_000, 50).Dataset, train.Options{Loss: logistic})
	})
	b.Run("hashed", func(b *testing.B) {
		data, _ := hashed(50_000, 1<<18)
		for row := 0; row < data.Rows; row += 7 {
			data.Labels[row] = 1 - data.Labels[row]
		}
		run(b, "eta=0.1", data, train.Options{Loss: logistic})
	})
	b.Run("window", func(b *testing.B) {
		data := trainset.Generate(1000, 10).Dataset
		run(b, "n_estimators=10", data, train.Options{Loss: logistic, From: fit(b, "", data, train.Options{Loss: logistic}).Ensemble})
	})
}
