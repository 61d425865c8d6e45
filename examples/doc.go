// Package examples holds perf tests of well-known libraries, none of them
// edited, that show what a warmed benchmark hides, which path ran, and that a
// parser is linear.
//
//	go test -v ./examples
package examples
