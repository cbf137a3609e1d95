// Command train remakes the demo's model and the examples' models and data. It hands generated payments to fit_models.py,
// which needs pandas, xgboost and lightgbm in $WINDROW_PYTHON, or else in python3. Run it with go generate.
package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"log"
	"os"
	"os/exec"

	"github.com/windrowml/windrow/internal/demo/payments"
)

// The demo draws from another seed, so it scores payments that the model has not seen.
const seed, rows = 1, 200_000

func main() {
	var lines bytes.Buffer
	encoder, generator := json.NewEncoder(&lines), payments.NewGenerator(seed)
	for range rows {
		p := generator.Next()
		labelled := struct {
			payments.Payment
			Fraud bool `json:"fraud"`
		}{p, p.Fraud}
		if err := encoder.Encode(labelled); err != nil {
			log.Fatal(err)
		}
	}
	python := exec.Command(cmp.Or(os.Getenv("WINDROW_PYTHON"), "python3"), "train/fit_models.py")
	python.Stdin, python.Stdout, python.Stderr = &lines, os.Stdout, os.Stderr
	if err := python.Run(); err != nil {
		log.Fatal(err)
	}
}
