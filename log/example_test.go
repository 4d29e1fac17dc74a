package log_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"time"

	"github.com/evidencelog/evidencelog/checkpoint"
	"github.com/evidencelog/evidencelog/log"
	"github.com/evidencelog/evidencelog/log/pebblestore"
	"github.com/evidencelog/evidencelog/statement"
)

// This makes a log with no witnesses, logs one statement twice, and checks the
// receipt. To be short, it passes over errors that a real program must not.
func Example() {
	const origin = "log.example/evidence"
	logKey, logVkey, _ := statement.GenerateKey(rand.Reader, origin)
	adminKey, _, _ := statement.GenerateKey(rand.Reader, "admin.example")
	admin, _ := statement.ParseSigner(adminKey)
	policy, _ := checkpoint.ParsePolicy([]byte("log " + logVkey + "\nquorum none\n"))

	ctx := context.Background()
	dir, _ := os.MkdirTemp("", "log")
	defer os.RemoveAll(dir)
	store, _ := pebblestore.Open(dir, pebblestore.Options{Create: true})
	defer store.Close()
	_ = log.Create(ctx, store, origin, admin.Key())
	l, _ := log.Open(ctx, log.Config{Store: store, Key: logKey, Policy: policy})
	defer l.Close()

	signed, _ := admin.Sign(&statement.Bundle{ID: "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08"}, time.Now())
	envelope, _ := signed.MarshalJSON()
	for _, result := range l.Submit(ctx, envelope, envelope) {
		_, err := policy.Open(result.Receipt.Note)
		fmt.Println("index:", result.Receipt.Index, "duplicate:", result.Duplicate, "verifies:", err == nil && result.Receipt.VerifyInclusion() == nil)
	}
	// Output:
	// index: 1 duplicate: false verifies: true
	// index: 1 duplicate: true verifies: true
}
