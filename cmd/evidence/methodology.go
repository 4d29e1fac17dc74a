package main

type methodologyCommands struct{}
