package main

type auditorCommands struct {
	Audit   auditCommand   `cmd:"" help:"Read the whole log, and check all that can be checked."`
	Monitor monitorCommand `cmd:"" help:"Audit what is new, for ever, and raise alerts."`
	Report  reportCommand  `cmd:"" help:"Write the procurement pack for one subject, from a full audit."`
}
