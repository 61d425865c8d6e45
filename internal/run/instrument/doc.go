// Package instrument builds test binaries that count what they run.
//
// A counting build is "go test -c -overlay". The overlay replaces each source
// file of the chosen packages with a copy that has counters added on its
// existing lines, so positions keep their meaning and nothing of the user's
// is edited. The counters report to a small package that the overlay adds to
// GOROOT, where code of every module can import it.
//
// The go command takes no overlay for files in the module cache. A module or a
// toolchain that lives there is built from a mirror outside it: a symbolic
// link where the system allows one, and otherwise a copy.
//
// Binaries and mirrors are kept in the folder "perfvet" of GOCACHE, which is
// trimmed to a fixed size and is safe to delete.
package instrument
