package main

type consumerCommands struct {
	Verify verifyCommand `cmd:"" help:"Judge a bundle, a receipt or an envelope, with no network."`
}
