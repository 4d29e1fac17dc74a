package main

import (
	"crypto/rand"
	"fmt"

	"github.com/evidencelog/evidencelog/internal/cli"
	"github.com/evidencelog/evidencelog/internal/keyfile"
	"github.com/evidencelog/evidencelog/statement"
)

type keyCommand struct {
	New keyNewCommand `cmd:"" help:"Make a key, and print its vkey."`
}

func (keyCommand) Help() string {
	return `Example:

  evidence key new lab.example --out lab.key`
}

type keyNewCommand struct {
	Name string `arg:"" help:"The issuer's name, such as lab.example. It is public, and outlives the key."`
	Out  string `required:"" placeholder:"FILE" help:"Where to write the private key. The vkey goes beside it, as .pub."`
}

func (keyNewCommand) Help() string {
	return `Example:

  evidence key new lab.example --out lab.key`
}

func (c keyNewCommand) Run() error {
	private, vkey, err := statement.GenerateKey(rand.Reader, c.Name)
	if err != nil {
		return err
	}
	if err := keyfile.Create(c.Out, private, vkey); err != nil {
		return err
	}
	if _, err := fmt.Println(vkey); err != nil {
		return err
	}
	cli.Notef("Keep %s secret. Next, the log's admin admits the key:", c.Out)
	cli.Notef("  %s", cli.CommandLine("evidence", "key", "add", keyfile.PublicPath(c.Out), "--policy", "POLICY", "--key", "ADMIN.key"))
	return nil
}
