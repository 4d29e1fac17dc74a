package log

import (
	"context"
	"time"

	"github.com/evidencelog/evidencelog/internal/ledger"
)

const (
	renewAfter  = time.Minute            // an idle log's checkpoint is cosigned again
	tendEvery   = 250 * time.Millisecond // how often that is looked at
	followEvery = 2 * time.Millisecond   // while another server publishes for this one's submitters
)

// tend has the checkpoint renewed when it is due, and follows other servers.
func (l *Log) tend(ctx context.Context) {
	ticker := time.NewTicker(tendEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			if l.health.load().refusal == nil && l.failed(ctx, l.follow(ctx)) == nil && !l.inRound.Load() && l.due() {
				l.askForRenewal()
			}
		case <-l.head.awaited:
			if sleep(ctx, followEvery) && l.head.waiters.Load() > 0 {
				// A server that is publishing, or about to commit, learns of the head anyway.
				if l.head.load().Publisher == l.id || l.committing.Load() || l.follow(ctx) == nil {
					signal(l.head.awaited)
				}
			}
		case <-ctx.Done():
			return
		}
	}
}

// due reports whether the checkpoint is old, of another day, behind the head, or
// short of a quorum that the policy has come to ask for.
func (l *Log) due() bool {
	head, now := l.head.load(), l.config.Now()
	signedAt := head.Published.SignedAt
	return now.Sub(signedAt).Abs() >= renewAfter || ledger.Date(now) != ledger.Date(signedAt) ||
		head.Size() > head.Published.Tally.Size || !l.view.load().quorate()
}

func (l *Log) askForRenewal() {
	l.renew.Store(true)
	signal(l.wake)
}
