// Package shell writes commands for a reader to paste.
package shell

import "al.essio.dev/pkg/shellescape"

// Join returns a POSIX shell command line in which each word stays one word.
func Join(words ...string) string { return shellescape.QuoteCommand(words) }
