package server

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/evidencelog/evidencelog/internal/textfile"
	"github.com/evidencelog/evidencelog/log"
	"github.com/evidencelog/evidencelog/statement"
)

// What all requests in flight may hold together. Single statements, batches and
// reads each have their own budget, so that no sort can starve another.
const (
	maxEntryBytes = 16 << 20 // of single statements' bodies
	maxBatchBytes = 48 << 20 // of batches' bodies
	maxBatchWork  = 17 << 20 // of those being logged, which takes several times their size
	maxReplyBytes = 48 << 20 // of replies that slow readers have not taken

	// uncounted is what any request may hold without a budget. The limit on
	// connections bounds its sum, and an ordinary statement or receipt fits.
	uncounted = 4 << 10

	maxTurnWait = 20 * time.Second
)

var errBusy = &statement.Problem{Code: statement.Overloaded, Detail: "the server is busy: try again"}

// A body is a request's, read under a budget. Memory is counted as bytes come,
// and not as they are promised, so a slow sender holds little.
type body struct {
	budget  *semaphore.Weighted
	counted int64
}

func (b *body) release() { b.budget.Release(b.counted) }

func (b *body) read(r *http.Request, what string, limit int64) ([]byte, error) {
	tooLarge := func() error {
		return &statement.Problem{Code: statement.TooLarge, Detail: fmt.Sprintf("the %s is over %d KiB", what, limit>>10)}
	}
	size := r.ContentLength
	if size > limit {
		return nil, tooLarge()
	} else if size < 0 {
		size = limit
	}
	data := make([]byte, 0, min(size+1, uncounted))
	for {
		if len(data) == cap(data) {
			more := min(int64(len(data)), size+1-int64(len(data)))
			if !b.budget.TryAcquire(more) {
				return nil, errBusy
			}
			b.counted += more
			data = slices.Grow(data, int(more))[: len(data) : len(data)+int(more)]
		}
		n, err := r.Body.Read(data[len(data):cap(data)])
		switch data = data[:len(data)+n]; {
		case int64(len(data)) > limit:
			return nil, tooLarge()
		case err == io.EOF:
			return textfile.Decode(data)
		case err != nil:
			return nil, &statement.Problem{Code: statement.MalformedEnvelope, Detail: "the body was cut off, or took too long to send"}
		}
	}
}

// awaitTurn takes n of a budget, first come first served.
func awaitTurn(ctx context.Context, budget *semaphore.Weighted, n int64) error {
	ctx, cancel := context.WithTimeout(ctx, maxTurnWait)
	defer cancel()
	if budget.Acquire(ctx, n) != nil {
		return errBusy
	}
	return nil
}

// heavy lets no more such reads work at once than there are cores.
func (s *server) heavy(h reader) reader {
	return func(r *http.Request, v *log.View) (reply, error) {
		if err := awaitTurn(r.Context(), s.heavyReads, 1); err != nil {
			return reply{}, err
		}
		defer s.heavyReads.Release(1)
		return h(r, v)
	}
}

// send writes a reply, holding a large one against the budget until it is taken.
func (s *server) send(w http.ResponseWriter, r *http.Request, p reply) error {
	if size := int64(cap(p.body)); size > 8*uncounted {
		if !s.replyBytes.TryAcquire(size) {
			return errBusy
		}
		defer s.replyBytes.Release(size)
	}
	p.ServeHTTP(w, r)
	return nil
}
