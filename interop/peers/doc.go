// Package peers tests the real commands against other implementations of the
// formats and protocols that they speak. Every peer runs on loopback.
//
// go test does not see changes to the commands from this module, so run
//
//	go test -count=1 ./peers
package peers
