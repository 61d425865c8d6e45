// Package examples holds perf tests of well-known libraries, none of them
// edited, that show what a warmed benchmark hides and which path ran.
//
//	go test -v ./examples
package examples
