package gocmd

import (
	"slices"
	"strings"
)

// adopt returns those of flags that a build can pass on unchanged,
// and takes over the ones that it has to merge with its own.
func (g *Go) adopt(flags []string) (kept []string, err error) {
	for _, f := range flags {
		name, value, _ := strings.Cut(strings.TrimLeft(f, "-"), "=")
		switch name {
		case "ldflags":
			g.LDFlags = value
		case "overlay":
			g.userOverlayFile = absolute(g.Dir, value)
			if g.UserOverlay, err = readOverlay(g.Dir, value); err != nil {
				return nil, err
			}
		case "modfile":
			g.Modfile = absolute(g.Dir, value)
			kept = append(kept, f)
		case "mod":
			if value == "mod" {
				f = "-mod=readonly" // go.mod is not ours to update
			}
			kept = append(kept, f)
		case "cover", "covermode", "coverpkg", "coverprofile":
			// Coverage would compile the original files in place of ours.
		case "a", "n", "x", "v", "json", "work":
			// These defeat the cache or change the output.
		default:
			kept = append(kept, f)
		}
	}
	return kept, nil
}

// Tags returns the flags for a -tags value. With none, those of GOFLAGS stay in force.
func Tags(list string) []string {
	if list == "" {
		return nil
	}
	return []string{"-tags=" + list}
}

// splitFlags splits GOFLAGS, in which a whole field may be quoted.
func splitFlags(s string) (flags []string) {
	for s = strings.TrimSpace(s); s != ""; s = strings.TrimSpace(s) {
		end := " "
		if s[0] == '"' || s[0] == '\'' {
			end, s = s[:1], s[1:]
		}
		var field string
		field, s, _ = strings.Cut(s, end)
		flags = append(flags, field)
	}
	return flags
}

// joinFlags is the inverse of splitFlags.
func joinFlags(flags []string) string {
	fields := slices.Clone(flags)
	for i, f := range fields {
		switch {
		case !strings.Contains(f, " "):
		case strings.Contains(f, "'"):
			fields[i] = `"` + f + `"`
		default:
			fields[i] = "'" + f + "'"
		}
	}
	return strings.Join(fields, " ")
}
