package main

type issuerCommands struct {
	Key keyCommand `cmd:"" help:"Make, add, retire and revoke keys."`
}
