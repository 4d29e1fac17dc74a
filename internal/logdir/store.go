package logdir

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/evidencelog/evidencelog/log"
	"github.com/evidencelog/evidencelog/log/pebblestore"
)

// ErrNoStore marks a folder whose store is gone.
var ErrNoStore = errors.New("an old key never gets an empty tree")

// OpenStore opens the log's store, which must exist.
func (d *Dir) OpenStore(ctx context.Context) (log.Store, error) {
	store, err := d.openStore(ctx, false)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s has the log's key but not its store, and %w: "+
			"bring the store back with logserver restore, or make a new log with logserver init", d.Path, ErrNoStore)
	}
	return store, err
}

// CreateStore opens the log's store, and makes an empty one if there is none.
func (d *Dir) CreateStore(ctx context.Context) (log.Store, error) { return d.openStore(ctx, true) }

func (d *Dir) openStore(_ context.Context, create bool) (log.Store, error) {
	store, err := pebblestore.Open(d.File(storeDir), pebblestore.Options{Create: create})
	if err != nil {
		return nil, err
	}
	return store, nil
}
