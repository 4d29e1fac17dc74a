package main

import (
	"context"
	"fmt"
	"os"
	"runtime/debug"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/evidencelog/evidencelog/client"
	"github.com/evidencelog/evidencelog/internal/audit"
	"github.com/evidencelog/evidencelog/internal/cli"
	"github.com/evidencelog/evidencelog/internal/textfile"
)

const (
	maxHeldSize = 2 << 20

	// auditMemory makes the collector run early. Most of an audit's heap is caches
	// of fixed size, which it would otherwise let the heap double.
	auditMemory = 224 << 20
)

// AuditFlags hold a log to more than being sound in itself.
type AuditFlags struct {
	Extends []string     `sep:"none" placeholder:"FILE" help:"A checkpoint or a receipt from earlier, whose tree the log must still hold. May repeat."`
	MaxAge  cli.Duration `placeholder:"T" help:"Fail if the checkpoint was witnessed longer ago than this, such as 10m."`
}

func (f AuditFlags) options(c *client.Client, bar *auditBar) (audit.Options, error) {
	o := audit.Options{Now: time.Now(), MaxAge: f.MaxAge.Duration, Progress: bar.show}
	for _, path := range f.Extends {
		data, err := textfile.Read(path, maxHeldSize)
		if err != nil {
			return o, fmt.Errorf("--extends: %w", err)
		}
		held, err := audit.Held(c.Policy(), data)
		if err != nil {
			return o, fmt.Errorf("--extends %s: %w", path, err)
		}
		o.Extends = append(o.Extends, held)
	}
	return o, nil
}

// An auditBar shows a scan's progress, from when its size is known.
type auditBar struct{ bar *progressbar.ProgressBar }

func (b *auditBar) show(checked, size uint64) {
	if checked == size {
		b.clear()
		return
	}
	if b.bar == nil {
		b.bar = cli.Progress("auditing leaves", int64(size))
	}
	b.bar.Set64(int64(checked))
}

func (b *auditBar) clear() {
	if b.bar != nil {
		b.bar.Finish()
		b.bar = nil
	}
}

type auditCommand struct {
	LogFlags
	AuditFlags
	JSONFlag
}

func (auditCommand) Help() string {
	return `It checks the root, every tile, every leaf's validity and signature, the rules of keys and identity, and every seal, and names the first bad leaf. It exits 0 if the log passes, 1 if it does not, and 2 if it could not be read.

Example:

  evidence audit --policy policy
  evidence audit --policy policy --log ./copy --extends run.receipt.json`
}

func (c auditCommand) Run(ctx context.Context) error {
	debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), auditMemory))
	log, err := c.client()
	if err != nil {
		return err
	}
	var bar auditBar
	options, err := c.options(log, &bar)
	if err != nil {
		return err
	}
	result, err := audit.Run(ctx, log, options)
	if bar.clear(); err != nil {
		return err
	}
	if c.JSON {
		err = cli.PrintJSON(result)
	} else {
		err = result.WriteText(os.Stdout, options.Now)
	}
	if err == nil && !result.Passed {
		return cli.ErrNotAccepted
	}
	return err
}
