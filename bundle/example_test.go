package bundle_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/evidencelog/evidencelog/bundle"
	"github.com/evidencelog/evidencelog/statement"
)

func Example() {
	parent, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(parent)

	w, err := bundle.Create(filepath.Join(parent, "run.bundle"))
	if err != nil {
		log.Fatal(err)
	}
	defer w.Abort()
	for i, right := range []float64{1, 1, 0, 1} {
		// Finish returns any error of these calls.
		sample := fmt.Sprint("question-", i)
		w.AddInput(bundle.Input{Sample: sample, Input: "…"})
		w.AddOutput(bundle.Output{Sample: sample, Output: "…"})
		w.AddScore(bundle.Score{Sample: sample, Metric: "correctness", Value: right})
	}
	b, summary, err := w.Finish(context.Background(), bundle.Manifest{
		CreatedAt: time.Date(2026, 8, 22, 9, 30, 0, 0, time.UTC),
		Subject:   statement.Subject{Ref: "model"},
		Suite:     statement.Suite{ID: "sums", Revision: "1"},
		Evaluator: statement.Evaluator{ID: "harness", Version: "1.0"},
		Result:    statement.ResultCompleted,
	}, statement.Attribution{}, nil)
	if err != nil {
		log.Fatal(err)
	}
	defer b.Close()

	score := summary.Scores["correctness"]
	fmt.Printf("%.2f ± %.2f over %d samples\n", score.Mean, *score.Stderr, score.N)
	// Output: 0.75 ± 0.25 over 4 samples
}
