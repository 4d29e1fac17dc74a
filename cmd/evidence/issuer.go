package main

type issuerCommands struct{}
