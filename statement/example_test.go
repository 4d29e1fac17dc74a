package statement_test

import (
	"crypto/rand"
	"fmt"
	"log"
	"time"

	"github.com/evidencelog/evidencelog/statement"
)

// An issuer signs a plan, and a reader checks the leaf that a log makes of it.
func Example() {
	private, _, err := statement.GenerateKey(rand.Reader, "lab.example")
	if err != nil {
		log.Fatal(err)
	}
	signer, err := statement.ParseSigner(private)
	if err != nil {
		log.Fatal(err)
	}
	now := time.Date(2026, 8, 22, 9, 30, 0, 0, time.UTC)
	plan := &statement.Plan{
		Subject: statement.Subject{Ref: "model"},
		Suite:   statement.Suite{ID: "sums", Revision: "1"},
		Metric:  "correctness",
		Runs:    3,
		Due:     now.AddDate(0, 0, 7),
	}
	envelope, err := signer.Sign(plan, now)
	if err != nil {
		log.Fatal(err)
	}
	stored := (&statement.Leaf{Envelope: *envelope, Signer: signer.Key()}).Bytes()

	leaf, s, err := statement.ParseLeaf(stored)
	if err != nil || !leaf.Verify(s) {
		log.Fatal("a bad leaf: ", err)
	}
	fmt.Println(s.Issuer, "promises", s.Plan.Runs, "runs")

	// What a log would refuse is never signed.
	plan.Due = now
	_, err = signer.Sign(plan, now)
	fmt.Println(err)
	// Output:
	// lab.example promises 3 runs
	// invalid_time: /due: must be after issued_at
}
