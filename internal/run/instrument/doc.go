// Package instrument builds test binaries that count what they run.
//
// A counting build is "go test -c -overlay". The overlay replaces each source
// file of the chosen packages with a copy that has counters added on its
// existing lines, so positions keep their meaning and nothing of the user's
// is edited. The counters report to a small package that the overlay adds to
// GOROOT, where code of every module can import it.
//
// Binaries are kept in the folder "perfvet" of GOCACHE.
package instrument
