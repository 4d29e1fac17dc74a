package main

type issuerCommands struct {
	Pack packCommand `cmd:"" help:"Make an evidence bundle of a run, on this machine."`
	Key  keyCommand  `cmd:"" help:"Make, add, retire and revoke keys."`
}
