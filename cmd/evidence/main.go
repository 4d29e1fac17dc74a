// Evidence is the issuer's and the consumer's tool for an evidencelog.
package main

import "github.com/evidencelog/evidencelog/internal/cli"

const description = `Log AI evaluation results, and check those of others without trusting the log.

Example:

  evidence submit run.eval --policy policy --key issuer.key
  evidence verify run.bundle --policy policy --issuer issuer.pub`

type commands struct {
	cli.Common
	Issuer      issuerCommands      `embed:"" group:"Log evidence:"`
	Consumer    consumerCommands    `embed:"" group:"Check evidence:"`
	Auditor     auditorCommands     `embed:"" group:"Check the log:"`
	Methodology methodologyCommands `embed:"" group:"Score and watch:"`
}

func main() { cli.Main("evidence", description, &commands{}) }
