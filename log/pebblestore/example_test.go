package pebblestore_test

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/evidencelog/evidencelog/log"
	"github.com/evidencelog/evidencelog/log/pebblestore"
)

// A program passes the store to [log.Create] and [log.Open]. This shows the one
// write on which they rest: it happens only if a key holds what was expected.
func Example() {
	dir, err := os.MkdirTemp("", "store")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	store, err := pebblestore.Open(dir, pebblestore.Options{Create: true})
	if err != nil {
		panic(err)
	}
	defer store.Close()

	absent := log.Record{Key: []byte("head")}
	for _, value := range []string{"first", "second"} {
		err := store.Commit(context.Background(), absent, []log.Record{{Key: absent.Key, Value: []byte(value)}})
		fmt.Println(value, "conflicts:", errors.Is(err, log.ErrConflict))
	}
	// Output:
	// first conflicts: false
	// second conflicts: true
}
