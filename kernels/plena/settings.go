package plena

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/perfvet/perfvet/internal/text/textfile"
)

// Settings is a hardware file in the simulator's TOML format. It can describe
// two chips, in the sections ANALYTIC and BEHAVIOR, and the estimates differ
// in which they read: hence a method for each. Every method demands only the
// keys that its estimate reads, and takes 1 for a latency that is left out.
type Settings struct {
	name string
	root table
}

// maxKeyParts bounds the dots and braces of a settings file, and with them how
// deep its tables nest: the TOML decoder's cost is quadratic in that depth.
const maxKeyParts = 2000

// ReadSettings reads the named TOML file, of at most 256 KiB and 2000 dots and braces.
func ReadSettings(name string) (*Settings, error) {
	text, err := textfile.Read(name, maxDocument)
	if err != nil {
		return nil, err
	}
	if bytes.Count(text, []byte("."))+bytes.Count(text, []byte("{")) > maxKeyParts {
		return nil, fmt.Errorf("%s: too many nested tables: more than the limit of %d dots and braces", name, maxKeyParts)
	}
	s := &Settings{name: name}
	if err := toml.Unmarshal(text, &s.root); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return s, nil
}

// ForCycles returns the chip for [EstimateLLaMA], [EstimateLLaDA] and
// [ArrayGEMM]. Oddity: that is ANALYTIC, whichever section is active.
func (s *Settings) ForCycles() (Hardware, error) { return s.section("ANALYTIC", forCycles) }

// ForUtilisation returns the chip for [EstimateUtilisation]: the section that
// MODE.active names (by default ANALYTIC), or the top-level CONFIG and LATENCY
// tables if the file has no such section.
func (s *Settings) ForUtilisation() (Hardware, error) {
	active, ok := lookup(subtable(s.root, "MODE"), "active")
	if !ok {
		active = "analytic"
	}
	name, err := sectionName(fmt.Sprint(active))
	if err != nil {
		return Hardware{}, fmt.Errorf("%s: MODE.active: %w", s.name, err)
	}
	if subtable(s.root, name) == nil && subtable(s.root, "CONFIG") != nil {
		return s.hardware(s.root, "", forUtilisation)
	}
	return s.section(name, forUtilisation)
}

// ForRoofline returns the chip for [DecoderRoofline] from the section that
// mode names: "analytic", or "behavior", which is also what "" means.
func (s *Settings) ForRoofline(mode string) (Hardware, error) { return s.mode(mode, forRoofline) }

// ForProfile returns the chip for [ProfileAssembly], with mode as in
// [Settings.ForRoofline].
func (s *Settings) ForProfile(mode string) (Hardware, error) { return s.mode(mode, forProfile) }

func (s *Settings) mode(mode string, u use) (Hardware, error) {
	name, err := sectionName(cmp.Or(mode, "behavior"))
	if err != nil {
		return Hardware{}, err
	}
	return s.section(name, u)
}

func sectionName(mode string) (string, error) {
	name := strings.ToUpper(strings.TrimSpace(mode))
	if name != "ANALYTIC" && name != "BEHAVIOR" {
		return "", fmt.Errorf("unknown mode %q, want analytic or behavior", mode)
	}
	return name, nil
}

func (s *Settings) section(name string, u use) (Hardware, error) {
	t := subtable(s.root, name)
	if t == nil {
		return Hardware{}, fmt.Errorf("%s: the section %s is missing", s.name, name)
	}
	return s.hardware(t, name+".", u)
}

// hardware reads the CONFIG and LATENCY tables of t, whose keys errors show after prefix.
func (s *Settings) hardware(t table, prefix string, u use) (Hardware, error) {
	hw := unitLatencies
	for _, set := range hw.settings() {
		key := prefix + set.table + "." + set.key
		entry, ok := lookup(subtable(t, set.table), set.key)
		var err error
		switch {
		case ok:
			*set.value, err = entryValue(key, entry)
		case *set.value == 0 && set.usedBy&u != 0:
			err = fmt.Errorf("%s is missing", key)
		}
		if err != nil {
			return Hardware{}, fmt.Errorf("%s: %w", s.name, err)
		}
	}
	if err := hw.check(u); err != nil {
		return Hardware{}, fmt.Errorf("%s: %sCONFIG: %w", s.name, prefix, err)
	}
	return hw, nil
}

// entryValue reads a table that holds dc_lib_en or value, or a bare number.
func entryValue(key string, entry any) (int64, error) {
	t, ok := entry.(table)
	if !ok {
		return positiveInt(key, entry)
	}
	for _, field := range []string{"dc_lib_en", "value"} {
		if v, ok := lookup(t, field); ok {
			return positiveInt(key+"."+field, v)
		}
	}
	return 0, fmt.Errorf("%s has neither dc_lib_en nor value", key)
}
