// Package pebbleflush ends Pebble's write-ahead log, in whose last 32 KiB a
// flipped bit passes for a write that a crash cut short. Pebble would drop every
// commit from there on, and report nothing. In a table the same bit is an error.
package pebbleflush

import (
	"time"

	"github.com/cockroachdb/pebble/v2"
)

// Try moves all commits into tables, and starts a new write-ahead log. They are
// durable either way, so it gives up on a full disk after 10 seconds.
func Try(db *pebble.DB) {
	if done, err := db.AsyncFlush(); err == nil {
		select {
		case <-done:
		case <-time.After(10 * time.Second):
		}
	}
}
