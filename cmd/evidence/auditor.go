package main

type auditorCommands struct{}
