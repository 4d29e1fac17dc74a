package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/evidencelog/evidencelog/client"
	"github.com/evidencelog/evidencelog/internal/audit"
	"github.com/evidencelog/evidencelog/internal/cli"
	"github.com/evidencelog/evidencelog/internal/textfile"
)

const maxHeldSize = 2 << 20

// AuditFlags hold a log to more than being sound in itself.
type AuditFlags struct {
	Extends []string     `sep:"none" placeholder:"FILE" help:"A checkpoint or a receipt from earlier, whose tree the log must still hold. May repeat."`
	MaxAge  cli.Duration `placeholder:"T" help:"Fail if the checkpoint was witnessed longer ago than this, such as 10m."`
}

// options also returns the function that clears their progress bar.
func (f AuditFlags) options(c *client.Client) (audit.Options, func(), error) {
	o := audit.Options{Now: time.Now(), MaxAge: f.MaxAge.Duration}
	for _, path := range f.Extends {
		data, err := textfile.Read(path, maxHeldSize)
		if err != nil {
			return o, nil, fmt.Errorf("--extends: %w", err)
		}
		held, err := audit.Held(c.Policy(), data)
		if err != nil {
			return o, nil, fmt.Errorf("--extends %s: %w", path, err)
		}
		o.Extends = append(o.Extends, held)
	}
	finish := func() {}
	var show func(int64) error
	o.Progress = func(checked, size uint64) {
		if show == nil {
			bar := cli.Progress("auditing leaves", int64(size))
			show, finish = bar.Set64, func() { bar.Finish() }
		}
		show(int64(checked))
	}
	return o, func() { finish() }, nil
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
	log, err := c.client()
	if err != nil {
		return err
	}
	options, finish, err := c.options(log)
	if err != nil {
		return err
	}
	result, err := audit.Run(ctx, log, options)
	if finish(); err != nil {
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
